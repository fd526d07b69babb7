// Cannon's matrix product, c = a × b, an element of each matrix to a PE.
// Once the matrices are skewed, every PE always holds a pair that belongs in its own sum.

plural int a, b, c;

plural int a_at(plural int row, plural int column) {
    return (row + 2 * column) % 5;
}

plural int b_at(plural int row, plural int column) {
    return (3 * row + column) % 4;
}

int main() {
    /// The PE at (x, y) takes row y, column x of each matrix.
    a = a_at(iyproc, ixproc);
    b = b_at(iyproc, ixproc);
    c = 0;

    phase("skew");
    // Row y of a has to move y places west, and column x of b, x places north: bit by bit.
    for (int hops = 1; hops < nxproc; hops *= 2) {
        /// The rows whose number has the bit {hops} slide a that far west.
        if (iyproc & hops)
            a = xnetE[hops].a;
        /// The columns whose number has the bit {hops} slide b that far north.
        if (ixproc & hops)
            b = xnetS[hops].b;
    }

    for (int turn = 0; turn < nxproc; turn++) {
        phase("multiply");
        /// Every PE adds one term to its element of the product.
        c += a * b;
        phase("shift");
        /// All of a moves one place west.
        a = xnetE[1].a;
        /// All of b moves one place north.
        b = xnetS[1].b;
    }

    phase("verify");
    plural int direct = 0;
    /// To be sure, each PE also works its element out from the definition.
    for (int k = 0; k < nxproc; k++)
        direct += a_at(iyproc, k) * b_at(k, ixproc);
    printf("%d of %d elements are right.\n", reduceAdd(c == direct), nproc);
    return 0;
}
