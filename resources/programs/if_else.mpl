// One instruction stream, two branches: the PEs take turns. Best seen on a 4×4 array.

plural int value;

int main() {
    /// Every PE takes its own number.
    value = iproc;
    /// Each PE tests its own value. Those that fail are switched off.
    if (value % 2 == 0)
        /// The even PEs halve their value, while the odd ones wait.
        value = value / 2;
    else
        /// Now the odd PEs treble theirs and add one, while the even ones wait.
        value = 3 * value + 1;
    /// All the PEs are active again, and add 100.
    value += 100;
    return 0;
}
