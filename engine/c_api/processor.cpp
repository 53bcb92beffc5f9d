#include "engine/c_api/convert.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

sincline_status sincline_processor_create_resampler(const sincline_spec* spec,
                                                    sincline_processor** processor) {
    return create(processor, [&] { return Processor::resampler(to_spec(spec)); });
}

sincline_status sincline_processor_create_gain(int64_t rate, float db,
                                               sincline_processor** processor) {
    return create(processor, [&] { return Processor::gain(rate, db); });
}

void sincline_processor_destroy(sincline_processor* processor) {
    delete processor;
}
