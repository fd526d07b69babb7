// The active set: how conditions nest, how a loop empties, and how `all` overrides them both.

plural int colour = 0, steps = 0;
int rounds, inside, everyone;

int main() {
    plural int dx = 2 * ixproc + 1 - nxproc, dy = 2 * iyproc + 1 - nyproc;

    phase("nesting");
    /// Only the PEs inside the circle stay active.
    if (dx * dx + dy * dy < nproc) {
        /// They all take colour 1.
        colour = 1;
        /// A condition inside another can only narrow the set further.
        if (dx * dy > 0)
            /// Two quarters of the disc take colour 2.
            colour = 2;
        /// A reduction counts the active PEs only.
        inside = reduceAdd(1);
        /// `all` switches every PE on, for one statement.
        all everyone = reduceAdd(1);
    } else
        /// The PEs outside the circle have waited until now.
        colour = 3;

    phase("loop");
    plural int left = (p_abs(dx) + p_abs(dy)) / 2;
    /// A PE leaves the loop when its own count runs out. The loop ends when all have left.
    while (left > 0) {
        /// In round {rounds}, the PEs nearest the centre have already left.
        steps++;
        left--;
        /// A singular statement runs once a round, however many PEs remain.
        rounds++;
    }

    phase("break");
    for (int turn = 0; turn < 4; turn++) {
        /// `break` parks a PE until the others have finished the loop.
        if (iyproc * 4 / nyproc == turn)
            break;
        /// The bands that have not broken out yet go on adding.
        colour += 4;
    }

    printf("%d of %d PEs are in the circle; the loop took %d rounds.\n", inside, everyone, rounds);
    return 0;
}
