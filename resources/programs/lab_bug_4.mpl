// SIMD-BP: backpropagation on the MasPar MP-1, after Valafar and Ersoy (1993).
//
// Each network is a strip of WIDTH PEs, a hidden neuron to a PE (FOLD of them if the layer is
// wider than the array). Strips stand upright in bands, and lie in the rows left underneath.
// Every network learns from its own pattern; more patterns than networks take more slices.

#define BANDS (nyproc / WIDTH)
#define BAND_ROWS (BANDS * WIDTH)
#define NETWORKS (BANDS * nxproc + BANDS * (nyproc - BAND_ROWS))

float rate, momentum, error;
int sweep, slice;

plural int upright, network, neuron;
plural float inputs[SLICES][INPUTS], targets[SLICES][OUTPUTS];
plural float x[INPUTS + 1], d[OUTPUTS];       // this slice's pattern; the last x is 1
plural float h[FOLD], delta_h[FOLD];          // this PE's hidden neurons
plural float o[OUTPUTS], delta_o[OUTPUTS];    // the outputs, on a network's first PE
plural float squared = 0;                     // its squared error so far

// Weights into this PE's neurons (the last is the bias), out of them, and the output biases;
plural float v[FOLD][INPUTS + 1], w[FOLD][OUTPUTS], b[OUTPUTS];
// the changes wanted so far in this sweep; and those made in the last one.
plural float dv[FOLD][INPUTS + 1] = {0}, dw[FOLD][OUTPUTS] = {0}, db[OUTPUTS] = {0};
plural float last_v[FOLD][INPUTS + 1], last_w[FOLD][OUTPUTS], last_b[OUTPUTS];

plural float sigmoid(plural float net) {
    return 1 / (1 + fp_exp(-net));
}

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

void broadcast() {
    if (neuron == 0) {
        /// The first PE of each network picks up its pattern for this slice.
        for (int k = 0; k < OUTPUTS; k++)
            d[k] = targets[slice][k];
        for (int i = 0; i < INPUTS; i++) {
            x[i] = inputs[slice][i];
            /// The first PE of each network passes input {i} to the rest of its strip.
            if (upright)
                xnetcS[WIDTH - 1].x[i] = x[i];
            else
                xnetcE[WIDTH - 1].x[i] = x[i];
        }
    }
}

// Each round halves the number of partial sums, and doubles the distance between them.
void sum_into_first(plural float sum[OUTPUTS]) {
    plural float incoming[OUTPUTS];
    for (int hops = 1; hops < WIDTH; hops *= 2) {
        plural int place = neuron & (2 * hops - 1);
        /// Half of the partial sums travel {hops} along the strip, towards its first PE.
        if (place == hops) {
            if (upright)
                for (int k = 0; k < OUTPUTS; k++)
                    xnetpN[hops].incoming[k] = sum[k];
            else
                for (int k = 0; k < OUTPUTS; k++)
                    xnetpW[hops].incoming[k] = sum[k];
        }
        /// The PEs that received a partial sum add it to their own.
        if (place == 0 && neuron + hops < WIDTH)
            for (int k = 0; k < OUTPUTS; k++)
                sum[k] += incoming[k];
    }
}

void forward() {
    plural float sum[OUTPUTS] = {0};
    for (int f = 0; f < FOLD; f++)
        if (neuron + f * WIDTH < HIDDEN) {
            plural float net = 0;
            /// Every hidden neuron weighs the inputs, all at the same time.
            for (int i = 0; i <= INPUTS; i++)
                net += v[f][i] * x[i];
            /// Every hidden neuron squashes its weighted sum into an activation.
            h[f] = sigmoid(net);
            /// Every hidden neuron works out its share of each output.
            for (int k = 0; k < OUTPUTS; k++)
                sum[k] += w[f][k] * h[f];
        }
    sum_into_first(sum);
    /// The first PE of each network turns the sums into the outputs.
    if (neuron == 0)
        for (int k = 0; k < OUTPUTS; k++)
            o[k] = LINEAR_OUTPUT ? sum[k] + b[k] : sigmoid(sum[k] + b[k]);
}

void backward() {
    if (neuron == 0)
        /// The first PE of each network compares the outputs with their targets.
        for (int k = 0; k < OUTPUTS; k++) {
            plural float miss = d[k] - o[k];
            squared += miss * miss;
            delta_o[k] = LINEAR_OUTPUT ? miss : miss * o[k] * (1 - o[k]);
            db[k] += delta_o[k];
            /// The error of output {k} goes back to every hidden neuron of the network.
            if (upright)
                xnetcS[WIDTH - 1].delta_o[k] = delta_o[k];
            else
                xnetcE[WIDTH - 1].delta_o[k] = delta_o[k];
        }
    for (int f = 0; f < FOLD; f++)
        if (neuron + f * WIDTH < HIDDEN) {
            plural float blame = 0;
            /// Every hidden neuron takes its share of the blame, and notes how w should change.
            for (int k = 0; k < OUTPUTS; k++) {
                blame += w[f][k] * delta_o[k];
                dw[f][k] += delta_o[k] * h[f];
            }
            /// Every hidden neuron notes how its incoming weights v should change.
            delta_h[f] = blame * h[f] * (1 - h[f]);
            for (int i = 0; i <= INPUTS; i++)
                dv[f][i] += delta_h[f] * x[i];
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
        if (network < NETWORKS - 1)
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
                broadcast();
                phase("forward");
                forward();
                phase("backward");
                backward();
            }
        phase("reduce");
        for (int f = 0; f < FOLD; f++) {
            sum_networks(dv[f], INPUTS + 1);
            sum_networks(dw[f], OUTPUTS);
        }
        sum_networks(db, OUTPUTS);
        /// The networks' squared errors are added up, for the error curve.
        error = reduceAdd(squared) / (2.0f * PATTERNS);
        squared = 0;
        phase("update");                      // the host reads the error here
        for (int f = 0; f < FOLD; f++) {
            update(v[f], dv[f], last_v[f], INPUTS + 1);
            update(w[f], dw[f], last_w[f], OUTPUTS);
        }
        update(b, db, last_b, OUTPUTS);
    }
    return 0;
}
