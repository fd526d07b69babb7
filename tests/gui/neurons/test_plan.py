from itertools import combinations, product

from vizpar.gui.neurons.plan import LABEL_HEIGHT, RADIUS, NetworkPlan, room_for


def widest_boxes(plan):
    """(centre, width, height) of each thing, if its number takes all the room that it may."""
    for part, place in plan.places.items():
        if part.source is not None:
            yield place, plan.label_room(part), LABEL_HEIGHT
            continue
        yield place, 2 * RADIUS, 2 * RADIUS
        if part.layer:
            yield plan.tag(part, True), plan.tag_room(part.layer), LABEL_HEIGHT


def test_no_labels_collide_in_any_network_that_is_drawn_whole():
    for counts in product(range(1, 5), range(7), range(1, 4)):
        shape = tuple(filter(None, counts))
        drawn = tuple(tuple(range(count)) for count in shape)
        width, height = room_for(drawn)
        for room in ((width, max(height, 15)), (width + 30, height + 20)):
            for one, other in combinations(
                widest_boxes(NetworkPlan(drawn, shape, (0, 0, *room))), 2
            ):
                gaps = [
                    abs(one[0][n] - other[0][n]) - (one[n + 1] + other[n + 1]) / 2 for n in (0, 1)
                ]
                assert max(gaps) > -0.25, (shape, one, other)  # A label's text has a margin.
