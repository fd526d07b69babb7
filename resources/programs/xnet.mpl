// The three XNet forms, side by side. Each sends values from the top row to the bottom one.
// Compare their clocks in the profile: xnet costs distance × bits, the others distance + bits.

#define DISTANCE (nyproc - 1)

plural int value = 0;

int main() {
    plural int third = ixproc * 3 / nxproc;
    /// The top row has something to send.
    if (iyproc == 0) {
        value = ixproc + 1;

        phase("xnet");
        /// xnet: the whole value makes one hop before it starts the next.
        if (third == 0)
            xnetS[DISTANCE].value = value;

        phase("xnetp");
        /// xnetp: the bits follow one another through the idle PEs, as through a pipe.
        if (third == 1)
            xnetpS[DISTANCE].value = value;

        phase("xnetc");
        /// xnetc: the same pipe, but every PE on the way keeps a copy.
        if (third == 2)
            xnetcS[DISTANCE].value = value;
    }

    phase("shift");
    /// Only plain xnet works with every PE active. The picture moves east, and wraps round.
    value = xnetW[2].value;
    return 0;
}
