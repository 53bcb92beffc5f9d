// Chains and effects as a C program uses them. It prints what fails, and nothing else.
#include <sincline/sincline.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(holds) \
    ((holds) ? (void)0 : (printf("line %d: %s\n", __LINE__, sincline_last_error()), exit(1)))
#define OK(call) CHECK((call) == SINCLINE_OK)
#define FAILS(call, status, cause) CHECK((call) == (status) && strstr(sincline_last_error(), cause))

enum { rate = 48000, frames = 3000 };

static const char model_text[] =
    "{\"version\":\"0.7.0\",\"architecture\":\"Linear\",\"sample_rate\":48000,"
    "\"config\":{\"receptive_field\":2,\"bias\":false},\"weights\":[1,2]}";
static float in[2 * frames], by_words[frames], by_makers[frames], live[2 * frames];

static void check_same(const float* a, const float* b, double tolerance) {
    double peak = 0;
    for (int f = 0; f < frames; ++f) {
        CHECK(fabs(a[f] - b[f]) <= tolerance);
        peak = fmax(peak, fabs(a[f]));
    }
    CHECK(peak > 0.01);
}

static sincline_processor* make_by_hand(const sincline_amp_model* model) {
    sincline_processor *amp, *oversampled, *gain, *branches[2] = {NULL, NULL}, *steps[6], *whole;
    const float matrix[] = {0.75F, 0.25F};
    OK(sincline_processor_create_oversampled_amp(model, 2, NULL, &amp));
    OK(sincline_processor_create_oversampled(rate, &amp, 1, SINCLINE_QUALITY_FAST, 0,
                                             &oversampled));
    OK(sincline_processor_create_gain(rate, -6.0206F, &gain));
    branches[1] = gain;
    OK(sincline_processor_create_mix(rate, matrix, 2, 1, &steps[0]));
    OK(sincline_processor_create_filter(rate, SINCLINE_FILTER_PEAK, 500, 2, 6, &steps[1]));
    OK(sincline_processor_create_gate(rate, 1, -20, 3, 2, 4, 5, &oversampled, 1, &steps[2]));
    OK(sincline_processor_create_compressor(rate, 1, -12, 3, 4, 5, 6, &steps[3]));
    OK(sincline_processor_create_limiter(rate, 1, -9, 20, &steps[4]));
    OK(sincline_processor_create_parallel(rate, 1, branches, 2, &steps[5]));
    OK(sincline_processor_create_series(steps, 6, &whole));
    for (int i = 0; i < 6; ++i) sincline_processor_destroy(steps[i]);
    sincline_processor_destroy(amp);
    sincline_processor_destroy(oversampled);
    sincline_processor_destroy(gain);
    return whole;
}

static sincline_chain* make_from_words(const sincline_amp_model* model) {
    const float half = 0.5F;
    const sincline_input taps = {.data = &half, .channels = 1, .frames = 1};
    const sincline_chain_file files[] = {
        {.size = sizeof *files, .name = "m", .model = model},
        {.size = sizeof *files, .name = "t", .taps = &taps, .rate = rate}};
    const char* words[] = {"mix=0.75,0.25",     "peak=500,2,6", "gate=-20,3,2,4,5,around=1",
                           "oversample=2,fast", "amp=m",        "compress=-12,3,4,5,6",
                           "limit=-9,20",       "convolve=t"};
    sincline_chain *branches[2] = {NULL, NULL}, *parts[2], *whole;
    FAILS(sincline_chain_create_from_words(words, 8, files, 1, &whole), SINCLINE_CONFIG_ERROR,
          "step 5 (convolve): the files have no taps named 't'");
    CHECK(whole == NULL);
    OK(sincline_chain_create_from_words(words, 7, files, 2, &parts[0]));
    OK(sincline_chain_create_from_words(words + 7, 1, files, 2, &branches[1]));
    OK(sincline_chain_create_parallel(branches, 2, &parts[1]));
    OK(sincline_chain_create_series(parts, 2, &whole));
    sincline_chain_destroy(branches[1]);
    sincline_chain_destroy(parts[0]);
    sincline_chain_destroy(parts[1]);
    return whole;
}

static sincline_chain* save_and_load(sincline_chain* chain) {
    static char text[4096];
    size_t bytes = 0;
    OK(sincline_chain_describe(chain, text, sizeof text, &bytes));
    CHECK(strlen(text) == bytes && strstr(text, "1 peak hz=500 q=2 db=6\n"));
    OK(sincline_chain_save(chain, NULL, 0, &bytes));
    FAILS(sincline_chain_save(chain, text, bytes, &bytes), SINCLINE_OUTPUT_TOO_SMALL, "capacity");
    OK(sincline_chain_save(chain, text, bytes + 1, &bytes));
    sincline_chain_destroy(chain);
    FAILS(sincline_chain_create_from_text(text, bytes / 2, NULL, 0, &chain), SINCLINE_FORMAT_ERROR,
          "cut short");
    OK(sincline_chain_create_from_text(text, bytes, NULL, 0, &chain));
    return chain;
}

static void play(const sincline_chain* chain) {
    sincline_processor* processors[SINCLINE_MAX_CHAIN_STEPS];
    sincline_built_chain built = {.size = sizeof built};
    FAILS(sincline_chain_build(chain, rate, 2, processors, 5, &built), SINCLINE_OUTPUT_TOO_SMALL,
          "must be 6");
    FAILS(sincline_chain_build(chain, rate, 1, processors, 6, &built), SINCLINE_CONFIG_ERROR,
          "step 0 (mix)");
    CHECK(processors[0] == NULL);
    OK(sincline_chain_build(chain, rate, 2, processors, SINCLINE_MAX_CHAIN_STEPS, &built));
    CHECK(built.count == 6 && built.out_rate == rate && built.outputs == 1);

    const sincline_engine_config config = {
        .size = sizeof config, .channels = 2, .backend = SINCLINE_BACKEND_CPU, .direct_on_cpu = 1};
    sincline_engine* engine;
    OK(sincline_engine_create(processors, built.count, &config, &engine));
    for (size_t i = 0; i < built.count; ++i) sincline_processor_destroy(processors[i]);
    static const float silence[2 * frames];
    for (int half = 0; half < 2; ++half) {
        const sincline_input block = {.data = half ? silence : in, .channels = 2, .frames = frames};
        const sincline_output room = {
            .data = live + half * frames, .channels = 1, .frames = frames};
        OK(sincline_engine_process(engine, &block, &room, NULL));
    }
    // A stream and a clip are resampled by different means.
    check_same(live + sincline_engine_latency_frames(engine), by_words, 1e-3);
    sincline_engine_destroy(engine);
}

int main(void) {
    for (int i = 0; i < 2 * frames; ++i) in[i] = (float)(sin(0.03 * i) * sin(0.0021 * i));
    const sincline_array_view input = {
        .data = in, .rows = 2, .frames = frames, .row_stride = 1, .frame_stride = 2};
    sincline_amp_model* model;
    sincline_batch_chain* batch;
    sincline_array* result;
    OK(sincline_amp_model_create_from_text(model_text, strlen(model_text), &model));
    OK(sincline_batch_chain_create(NULL, &batch));

    sincline_chain* chain = save_and_load(make_from_words(model));
    sincline_chain_job_clip clip = {
        .size = sizeof clip, .input = input, .rate = rate, .chain = chain};
    sincline_chain_job_shape shape = {.size = sizeof shape};
    sincline_batch_options options = {.size = sizeof options, .buffer = by_words};
    OK(sincline_chain_job_output_shape(&clip, &shape));
    OK(sincline_chain_job_output_bytes(&clip, 1, NULL, &options.buffer_bytes));
    CHECK(shape.rows == 1 && shape.frames == frames && shape.rate == rate);
    CHECK(options.buffer_bytes == sizeof by_words);
    OK(sincline_chain_job_run(batch, &clip, 1, &options, &result));
    sincline_array_destroy(result);

    sincline_processor* whole = make_by_hand(model);
    const sincline_range range = {0, frames};
    const sincline_chain_clip wired = {
        .size = sizeof wired, .input = input, .chain = &whole, .chain_count = 1, .range = &range};
    options.buffer = by_makers;
    OK(sincline_batch_chain_run(batch, &wired, 1, &options, &result));
    sincline_array_destroy(result);
    sincline_processor_destroy(whole);
    check_same(by_words, by_makers, 1e-5);
    play(chain);

    clip.chain = NULL;
    FAILS(sincline_chain_job_run(batch, &clip, 1, NULL, &result), SINCLINE_CONFIG_ERROR,
          "clip 0: it has no chain");
    FAILS(sincline_chain_job_output_shape(NULL, &shape), SINCLINE_INVALID_ARGUMENT, "NULL");
    FAILS(sincline_processor_create_filter(rate, 256, 80, 1, 0, &whole), SINCLINE_CONFIG_ERROR,
          "kind is 256");
    FAILS(sincline_processor_create_mix(rate, in, -1, 1, &whole), SINCLINE_CONFIG_ERROR,
          "inputs is -1");
    sincline_chain_destroy(chain);
    sincline_batch_chain_destroy(batch);
    sincline_amp_model_destroy(model);
    return 0;
}
