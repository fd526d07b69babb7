// The router joins any PE to any other, here to mirror a picture in its diagonal.
// Each 4×4 cluster shares one port, so even this tidy exchange takes 16 rounds.

plural int picture, mirrored, mailbox;

int main() {
    phase("draw");
    plural int x = ixproc * 8 / nxproc, y = iyproc * 8 / nyproc;
    picture = 0;
    /// Some PEs draw the letter F.
    if (x == 2 && y >= 1 && y <= 6 || y == 1 && x >= 2 && x <= 6 || y == 4 && x >= 2 && x <= 4)
        picture = 1 + x + y;

    phase("transpose");
    /// The PE at (x, y) fetches from the PE at (y, x).
    mirrored = router[ixproc * nxproc + iyproc].picture;

    phase("collide");
    /// The PEs of the letter all store to the start of their row. Only the highest of each wins.
    if (picture)
        router[iyproc * nxproc].mailbox = ixproc;

    printf("The picture sums to %d, and its mirror to %d.\n",
           reduceAdd(picture), reduceAdd(mirrored));
    return 0;
}
