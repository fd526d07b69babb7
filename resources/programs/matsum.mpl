// The example of fp_matsumtovey from Valafar and Ersoy (1993), figure 10.
// On the full array it sums 96 rows of 114 PEs, from row 3 and column 5. Smaller arrays scale it.

#define ROWS (96 * nyproc / 128)
#define COLUMNS (114 * nxproc / 128)
#define TOP (3 * nyproc / 128)
#define LEFT (5 * nxproc / 128)

plural float B, VY;

int main() {
    /// Every PE takes its own number.
    B = (plural float) iproc;
    /// Each row of the block folds its numbers together, and sends the sum to column 0.
    fp_matsumtovey(ROWS, COLUMNS, &B, 1, TOP, LEFT, &VY);

    for (int y = TOP; y < TOP + ROWS; y += ROWS - 1)
        printf("Row %d sums to %.0f.\n", y, proc[y][0].VY);
    return 0;
}
