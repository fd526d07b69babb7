// A tree reduction: each round halves the partial sums, and doubles the distance between them.

plural int sum, incoming;
int total;

int main() {
    /// Every PE starts with its own number, counted from 1.
    sum = iproc + 1;

    phase("columns");
    for (int hops = 1; hops < nyproc; hops *= 2) {
        /// Every other row that still has sums sends them {hops} north.
        if (iyproc % (2 * hops) == hops) {
            xnetpN[hops].incoming = sum;
            sum = 0;
        }
        /// The rows that received a sum add it to their own.
        if (iyproc % (2 * hops) == 0 && iyproc + hops < nyproc)
            sum += incoming;
    }

    phase("top row");
    if (iyproc == 0)
        for (int hops = 1; hops < nxproc; hops *= 2) {
            /// Every other PE that still has a sum sends it {hops} west.
            if (ixproc % (2 * hops) == hops) {
                xnetpW[hops].incoming = sum;
                sum = 0;
            }
            /// The PEs that received a sum add it to their own.
            if (ixproc % (2 * hops) == 0 && ixproc + hops < nxproc)
                sum += incoming;
        }

    /// The control unit reads the result from the corner.
    total = proc[0].sum;
    printf("1 + 2 + ... + %d = %d, and reduceAdd says %d.\n", nproc, total, reduceAdd(iproc + 1));
    return 0;
}
