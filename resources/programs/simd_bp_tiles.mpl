// SIMD-BP with each network on a square tile, which Valafar and Ersoy suggest and never measure.
//
// A network of 100 PEs is 10 × 10, so its values travel 9 + 9 hops where a strip's travel 99.
// But each journey has two legs, and fewer tiles than strips fit on the array.

// The smallest square that holds WIDTH PEs, cut to the rows that it needs.
#define ACROSS (1 + (WIDTH > 1) + (WIDTH > 4) + (WIDTH > 9) + (WIDTH > 16) + (WIDTH > 25) \
    + (WIDTH > 36) + (WIDTH > 49) + (WIDTH > 64) + (WIDTH > 81) + (WIDTH > 100) + (WIDTH > 121))
const int TILE_X = ACROSS, TILE_Y = (WIDTH + TILE_X - 1) / TILE_X;
const int TILES_X = nxproc / TILE_X, TILES_Y = nyproc / TILE_Y;
const int NETWORKS = TILES_X * TILES_Y, TILE_SLICES = (PATTERNS + NETWORKS - 1) / NETWORKS;

float rate, momentum, error;
int sweep, slice;

plural int network, neuron, column, row;      // column and row within the tile
plural int in_rows, heads_row;                // for summing: a neuron to a row of the array
plural float inputs[TILE_SLICES][INPUTS], targets[TILE_SLICES][OUTPUTS];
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
    column = ixproc % TILE_X;
    row = iyproc % TILE_Y;
    neuron = row * TILE_X + column;
    network = -1;
    if (ixproc < TILES_X * TILE_X && iyproc < TILES_Y * TILE_Y)
        network = iyproc / TILE_Y * TILES_X + ixproc / TILE_X;
    in_rows = neuron * nxproc + network % nxproc;
    heads_row = ixproc == 0 && iyproc < WIDTH;
}

void load() {
    for (int s = 0; s < TILE_SLICES; s++)
        /// The first PE of each network reads its patterns from the host.
        if (neuron == 0 && s * NETWORKS + network < PATTERNS) {
            p_read(INPUT_STREAM, &inputs[s][0], sizeof inputs[s]);
            p_read(TARGET_STREAM, &targets[s][0], sizeof targets[s]);
        }
    x[INPUTS] = 1;
}

void spread_over_tile(plural float value[], int count) {
    /// The first PE of each network passes a value along the top of its tile.
    if (neuron == 0)
        for (int n = 0; n < count; n++)
            xnetcE[TILE_X - 1].value[n] = value[n];
    /// The top row passes it down, to the whole tile.
    if (row == 0)
        for (int n = 0; n < count; n++)
            xnetcS[TILE_Y - 1].value[n] = value[n];
}

void broadcast() {
    /// The first PE of each network picks up its pattern for this slice.
    if (neuron == 0) {
        for (int k = 0; k < OUTPUTS; k++)
            d[k] = targets[slice][k];
        for (int i = 0; i < INPUTS; i++)
            x[i] = inputs[slice][i];
    }
    spread_over_tile(x, INPUTS);
}

// First up the tile's columns, and then along its top row.
void sum_into_first(plural float sum[OUTPUTS]) {
    plural float incoming[OUTPUTS];
    for (int hops = 1; hops < TILE_Y; hops *= 2) {
        plural int place = row & (2 * hops - 1);
        /// Half of the partial sums travel {hops} up the tile.
        if (place == hops)
            for (int k = 0; k < OUTPUTS; k++)
                xnetpN[hops].incoming[k] = sum[k];
        /// The PEs that received a partial sum add it to their own.
        if (place == 0 && row + hops < TILE_Y)
            for (int k = 0; k < OUTPUTS; k++)
                sum[k] += incoming[k];
    }
    if (row == 0)
        for (int hops = 1; hops < TILE_X; hops *= 2) {
            plural int place = column & (2 * hops - 1);
            /// Half of the top row's sums travel {hops} towards the first PE.
            if (place == hops)
                for (int k = 0; k < OUTPUTS; k++)
                    xnetpW[hops].incoming[k] = sum[k];
            /// The PEs that received a partial sum add it to their own.
            if (place == 0 && column + hops < TILE_X)
                for (int k = 0; k < OUTPUTS; k++)
                    sum[k] += incoming[k];
        }
}

void forward() {
    plural float sum[OUTPUTS] = {0};
    for (int f = 0; f < FOLD; f++)
        if (neuron < WIDTH && neuron + f * WIDTH < HIDDEN) {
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
        }
    spread_over_tile(delta_o, OUTPUTS);
    for (int f = 0; f < FOLD; f++)
        if (neuron < WIDTH && neuron + f * WIDTH < HIDDEN) {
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

// Leaves the sum over all networks in network 0. The tiles' like neurons do not line up, so the
// router lays them out in rows first, as many networks at a time as the array has columns.
void sum_networks(plural float wanted[], int count) {
    plural float lined_up, across, total;
    for (int n = 0; n < count; n++) {
        all total = 0;
        for (int first = 0; first < NETWORKS; first += nxproc) {
            int columns = NETWORKS - first < nxproc ? NETWORKS - first : nxproc;
            /// The router stands each network's wishes for one weight upright, in a column.
            if (neuron < WIDTH && network >= first && network < first + columns)
                router[in_rows].lined_up = wanted[n];
            /// Each row adds up what the networks want for one neuron.
            fp_matsumtovey(WIDTH, columns, &lined_up, 1, 0, 0, &across);
            all if (heads_row)
                total += across;
        }
        /// Network 0 fetches the sums back into its tile.
        if (network == 0 && neuron < WIDTH)
            wanted[n] = router[in_rows].total;
    }
}

void update(plural float weight[], plural float wanted[], plural float last[], int count) {
    plural float change;
    for (int n = 0; n < count; n++) {
        /// Network 0 works out the change to one weight of each neuron, and puts it in column 0.
        if (network == 0 && neuron < WIDTH)
            router[in_rows].change = last[n] = rate / PATTERNS * wanted[n] + momentum * last[n];
        /// Column 0 passes the change east, so that the tiles need not queue for it.
        all if (heads_row)
            xnetcE[nxproc - 1].change = change;
        /// Every network fetches the same change, so that they all stay alike.
        if (neuron < WIDTH)
            weight[n] += router[in_rows].change;
        wanted[n] = 0;
    }
}

int main() {
    lay_out();
    if (network < 0)
        return 0;                             // the idle margins
    phase("load");                            // the host writes the weights here
    load();
    for (sweep = 0; sweep < SWEEPS; sweep++) {
        for (slice = 0; slice < TILE_SLICES; slice++)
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
