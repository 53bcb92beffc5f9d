#include <sincline/sincline.h>

#include <stdio.h>

int main(void) {
    static float in[4410], out[4800];
    const sincline_spec spec = {.size = sizeof spec, .in_rate = 44100, .out_rate = 48000};
    sincline_resampler_config config = {.size = sizeof config};
    sincline_resampler* resampler;
    if (sincline_resampler_create(&spec, &config, &resampler) != SINCLINE_CONFIG_ERROR) return 1;
    printf("refused: %s\n", sincline_last_error());

    config.channels = 1;
    if (sincline_resampler_create(&spec, &config, &resampler)) return 1;
    in[1470] = 1;
    const sincline_input input = {.data = in, .channels = 1, .frames = 4410};
    const sincline_output output = {.data = out, .channels = 1, .frames = 4800};
    sincline_progress step;
    if (sincline_resampler_push(resampler, &input, &output, &step)) return 1;
    sincline_resampler_destroy(resampler);

    int peak = 0;
    for (int i = 0; i < step.produced; ++i) peak = out[i] > out[peak] ? i : peak;
    printf("%s: peak at %d\n", sincline_version(), peak);
    return 0;
}
