// Conway's Game of Life, a cell to a PE. The array's edges wrap, so the world is a torus.

#define GENERATIONS 100

plural int alive, neighbours;
int generation;

// Draws a 3×3 shape, whose rows are the three octal digits of `rows`.
void draw(int left, int top, int rows) {
    plural int x = ixproc - left, y = iyproc - top;
    /// Nine PEs each look up their own cell of the shape.
    if (x >= 0 && x < 3 && y >= 0 && y < 3)
        alive = rows >> (8 - 3 * y - x) & 1;
}

int main() {
    alive = 0;
    draw(1, 1, 0217);                             // a glider
    if (nxproc >= 16)
        draw(nxproc * 5 / 8, nyproc / 2, 0362);   // the R-pentomino, which grows and grows

    for (generation = 0; generation < GENERATIONS; generation++) {
        phase("count");
        /// Each cell adds the cells to its north and south to itself.
        plural int column = xnetN[1].alive + alive + xnetS[1].alive;
        /// The sums from west and east complete the 3×3 block: four moves, not eight.
        neighbours = xnetW[1].column + column + xnetE[1].column - alive;
        phase("live");
        /// A cell with three neighbours lives; one with two stays as it is; the rest die.
        alive = neighbours == 3 || neighbours == 2 && alive;
    }
    printf("%d cells are alive after %d generations.\n", reduceAdd(alive), generation);
    return 0;
}
