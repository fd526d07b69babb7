// The SIMD delta rule: SIMD-BP with no hidden layer, so each PE is an output neuron.

#define BANDS (nyproc / WIDTH)
#define BAND_ROWS (BANDS * WIDTH)
#define NETWORKS (BANDS * nxproc + BANDS * (nyproc - BAND_ROWS))

float rate, momentum, error;
int sweep, slice;

plural int upright, network, neuron;
plural float inputs[SLICES][INPUTS], targets[SLICES][OUTPUTS];
plural float x[INPUTS + 1], d[OUTPUTS];       // this slice's pattern; the last x is 1
plural float o[FOLD], delta_o[FOLD];          // this PE's output neurons
plural float squared = 0;                     // their squared error so far

// Their weights (the last is the bias), the changes wanted in this sweep, and the last ones made.
plural float v[FOLD][INPUTS + 1], dv[FOLD][INPUTS + 1] = {0}, last_v[FOLD][INPUTS + 1];

void lay_out() {
    upright = iyproc < BAND_ROWS;
    network = -1;
    if (upright) {
        network = iyproc / WIDTH * nxproc + ixproc;
        neuron = iyproc % WIDTH;
    } else if (ixproc < BAND_ROWS) {
        network = BANDS * (nxproc + iyproc - BAND_ROWS) + ixproc / WIDTH;
        neuron = ixproc % WIDTH;
    }
}

void load() {
    for (int s = 0; s < SLICES; s++)
        /// The first PE of each network reads its patterns from the host.
        if (neuron == 0 && s * NETWORKS + network < PATTERNS) {
            p_read(INPUT_STREAM, &inputs[s][0], sizeof inputs[s]);
            p_read(TARGET_STREAM, &targets[s][0], sizeof targets[s]);
        }
    x[INPUTS] = 1;
}

void broadcast(plural float to[], plural float from[], int count) {
    /// The first PE of each network passes its pattern to the rest of its strip.
    if (neuron == 0)
        for (int i = 0; i < count; i++) {
            to[i] = from[i];
            if (upright)
                xnetcS[WIDTH - 1].to[i] = to[i];
            else
                xnetcE[WIDTH - 1].to[i] = to[i];
        }
}

void forward() {
    /// Every output neuron weighs the inputs, all at the same time.
    for (int f = 0; f < FOLD; f++)
        if (neuron + f * WIDTH < OUTPUTS) {
            plural float net = 0;
            for (int i = 0; i <= INPUTS; i++)
                net += v[f][i] * x[i];
            o[f] = LINEAR_OUTPUT ? net : 1 / (1 + fp_exp(-net));
        }
}

void backward() {
    /// Every output neuron compares itself with its target, and notes how v should change.
    for (int f = 0; f < FOLD; f++)
        if (neuron + f * WIDTH < OUTPUTS) {
            plural float miss = d[neuron + f * WIDTH] - o[f];
            squared += miss * miss;
            delta_o[f] = LINEAR_OUTPUT ? miss : miss * o[f] * (1 - o[f]);
            for (int i = 0; i <= INPUTS; i++)
                dv[f][i] += delta_o[f] * x[i];
        }
}

// Leaves the sum over all networks in network 0, the top of column 0.
void sum_networks(plural float wanted[], int count) {
    plural float across, down;
    for (int n = 0; n < count; n++) {
        /// Each row adds up what the upright networks want for one weight.
        fp_matsumtovey(BAND_ROWS, nxproc, &wanted[n], 1, 0, 0, &across);
        /// Each column adds up what the lying networks want for it.
        if (BAND_ROWS < nyproc)
            fp_matsumtovex(nyproc - BAND_ROWS, BAND_ROWS, &wanted[n], 1, BAND_ROWS, 0, &down);
        if (upright && ixproc == 0) {
            /// The router turns the lying networks' sums from a row into a column.
            if (BAND_ROWS < nyproc)
                across += router[iyproc].down;
            /// The bands add their sums together, towards the top one.
            for (int hops = WIDTH; hops < BAND_ROWS; hops *= 2)
                if (iyproc % (2 * hops) < WIDTH && iyproc + hops < BAND_ROWS)
                    across += xnetS[hops].across;
            /// Network 0 now holds what all the patterns want for this weight.
            if (network == 0)
                wanted[n] = across;
        }
    }
}

void update(plural float weight[], plural float wanted[], plural float last[], int count) {
    plural float change;
    for (int n = 0; n < count; n++) {
        /// Network 0 works out the change to one weight of each of its neurons.
        if (network == 0)
            change = last[n] = rate / PATTERNS * wanted[n] + momentum * last[n];
        /// The change is copied down column 0, to every band.
        for (int hops = WIDTH; hops < BAND_ROWS; hops *= 2)
            if (ixproc == 0 && iyproc < hops && iyproc + hops < BAND_ROWS)
                xnetS[hops].change = change;
        /// Column 0 passes the change east, to every upright network.
        if (upright && ixproc == 0)
            xnetcE[nxproc - 1].change = change;
        /// The first lying row fetches the change, and passes it to the others.
        if (iyproc == BAND_ROWS) {
            change = router[ixproc * nxproc].change;
            if (BAND_ROWS < nyproc - 1)
                xnetcS[nyproc - 1 - BAND_ROWS].change = change;
        }
        /// Every network makes the same change, so that they all stay alike.
        weight[n] += change;
        wanted[n] = 0;
    }
}

int main() {
    lay_out();
    if (network < 0)
        return 0;                             // the idle corner
    phase("load");                            // the host writes the weights here
    load();
    for (sweep = 0; sweep < SWEEPS; sweep++) {
        for (slice = 0; slice < SLICES; slice++)
            if (slice * NETWORKS + network < PATTERNS) {
                phase("broadcast");
                broadcast(x, inputs[slice], INPUTS);
                broadcast(d, targets[slice], OUTPUTS);
                phase("forward");
                forward();
                phase("backward");
                backward();
            }
        phase("reduce");
        for (int f = 0; f < FOLD; f++)
            sum_networks(dv[f], INPUTS + 1);
        /// The networks' squared errors are added up, for the error curve.
        error = reduceAdd(squared) / (2.0f * PATTERNS);
        squared = 0;
        phase("update");                      // the host reads the error here
        for (int f = 0; f < FOLD; f++)
            update(v[f], dv[f], last_v[f], INPUTS + 1);
    }
    return 0;
}
