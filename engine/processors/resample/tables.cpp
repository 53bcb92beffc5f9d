#include "engine/processors/resample/tables.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/core/copy_samples.hpp"
#include "engine/processors/resample/fit.hpp"

namespace sincline::detail {
namespace {

// Past 2 MB of floats, streaming an exact table through the cache costs more than blending.
constexpr std::int64_t most_exact_taps = std::int64_t{1} << 19;

// What a variable ratio may give up of its passband, to have a filter of one width.
constexpr double narrow_range = 1.01;

/// The prototype at the input's rate.
struct Response {
    Response(const Prototype& of, double input_frames_for_each_lower)
        : prototype{of},
          stretch{std::max(1.0, input_frames_for_each_lower)},
          behind{static_cast<Frames>(std::ceil(of.trail() * stretch))},
          window{behind + static_cast<Frames>(std::ceil(of.lead() * stretch))} {}

    [[nodiscard]] double operator()(double phase, Frames tap) const {
        return prototype((phase + static_cast<double>(behind - 1 - tap)) / stretch) / stretch;
    }

    /// A spline that blends n rows leaves images at (f / knots)^n, with knots counted for each
    /// frame of the lower rate: -138 dB in float and -217 dB in double, at the passband's edge.
    [[nodiscard]] Frames knots(SampleType type) const {
        return static_cast<Frames>(std::ceil((type == SampleType::float64 ? 256 : 1280) / stretch));
    }

    [[nodiscard]] Frames blended_rows(SampleType type) const {
        return knots(type) + with_type(type, []<class T>(T) { return Blend<T>::rows; }) - 1;
    }

    const Prototype& prototype;
    double stretch;
    Frames behind;
    Frames window;
};

TableShape shape_of(Frames rows, Frames row_size, Frames window, Frames behind) {
    return {.filter = {.row_stride = static_cast<std::uint32_t>(round_up(row_size, max_lanes)),
                       .taps = static_cast<std::uint32_t>(window)},
            .rows = rows,
            .lookahead = window - behind};
}

Table empty_table(const TableShape& shape, SampleType type) {
    return {shape, HostMemory{shape.rows * shape.filter.row_stride * sample_bytes(type)}};
}

void set_ratio(FilterTable& filter, Ratio ratio) {
    filter.up = static_cast<std::uint32_t>(ratio.up);
    filter.down = static_cast<std::uint32_t>(ratio.down);
}

TableShape exact_shape(const Response& response, Ratio ratio, Frames period) {
    constexpr Frames group = FilterTable::group;
    return shape_of(round_up(period, group), response.window + ratio.inverse().ceil(group - 1),
                    response.window, response.behind);
}

Table exact_table(const Response& response, SampleType type, const TableShape& shape, Ratio ratio) {
    Table table = empty_table(shape, type);
    const FilterTable& filter = table.filter;
    with_type(type, [&]<class T>(T) {
        for (std::uint32_t row = 0; row < filter.period; ++row) {
            const auto step = static_cast<std::uint32_t>(ratio.inverse().scale(row).remainder);
            T* taps = table.memory.as<T>() + Frames{row} * filter.row_stride;
            taps += filter.shift(row, step);
            for (Frames tap = 0; tap < response.window; ++tap) {
                taps[tap] = static_cast<T>(response(step / static_cast<double>(ratio.up), tap));
            }
        }
    });
    return table;
}

TableShape blended_shape(const Response& response, SampleType type) {
    TableShape shape =
        shape_of(response.blended_rows(type), response.window, response.window, response.behind);
    shape.filter.knots = static_cast<std::uint32_t>(response.knots(type));
    return shape;
}

Table blended_table(const Response& response, SampleType type, const TableShape& shape) {
    Table table = empty_table(shape, type);
    const double spacing = 1.0 / table.filter.knots;
    with_type(type, [&]<class T>(T) {
        // A B-spline smooths its coefficients. This undoes that, to second order.
        constexpr double sharpen = Blend<T>::rows / 24.0;
        for (Frames row = 0; row < shape.rows; ++row) {
            const double phase = static_cast<double>(row - Blend<T>::row_of_phase_zero) * spacing;
            T* taps = table.memory.as<T>() + row * table.filter.row_stride;
            for (Frames tap = 0; tap < response.window; ++tap) {
                const double sides =
                    response(phase - spacing, tap) + response(phase + spacing, tap);
                taps[tap] =
                    static_cast<T>((1 + 2 * sharpen) * response(phase, tap) - sharpen * sides);
            }
        }
    });
    return table;
}

Table stretching_table(const Response& widest, SampleType type) {
    const double trail = widest.prototype.trail();
    const double pieces = std::ceil(trail + widest.prototype.lead());
    const Frames behind = widest.behind + 2;
    const auto lookahead = static_cast<Frames>(std::ceil((pieces - trail) * widest.stretch)) + 1;
    return with_type(type, [&]<class T>(T) {
        constexpr int terms = Stretch<T>::terms;
        Table table = empty_table(shape_of(terms, static_cast<Frames>(pieces) + max_lanes + 1,
                                           behind + lookahead, behind),
                                  type);
        table.filter.trail = trail;
        table.filter.pieces = static_cast<std::uint32_t>(pieces);
        for (std::uint32_t piece = 0; piece < table.filter.pieces; ++piece) {
            const auto powers =
                fit<terms>([&](double t) { return widest.prototype(trail - (piece + 0.5 + t)); });
            for (int power = 0; power < terms; ++power) {
                table.memory.as<T>()[power * table.filter.row_stride + piece] =
                    static_cast<T>(powers[power]);
            }
        }
        return table;
    });
}

}  // namespace

TableShape fixed_shape(const Prototype& prototype, SampleType type, Ratio ratio) {
    const Response response{prototype, ratio.inverse().to_double()};
    // A short period is repeated until it fills its groups.
    const Frames period = ratio.up < 32 ? std::lcm(ratio.up, Frames{FilterTable::group}) : ratio.up;
    const bool exact =
        period * response.window <= most_exact_taps || period <= response.blended_rows(type);
    TableShape shape = exact ? exact_shape(response, ratio, period) : blended_shape(response, type);
    set_ratio(shape.filter, ratio);
    shape.filter.period = static_cast<std::uint32_t>(period);
    return shape;
}

Table fixed_table(const Prototype& prototype, SampleType type, Ratio ratio) {
    const Response response{prototype, ratio.inverse().to_double()};
    const TableShape shape = fixed_shape(prototype, type, ratio);
    return shape.filter.knots == 0 ? exact_table(response, type, shape, ratio)
                                   : blended_table(response, type, shape);
}

Table variable_table(const Prototype& prototype, SampleType type, RatioRange range) {
    const Response widest{prototype, 1 / range.least};
    const bool one_width = std::min(range.most, 1.0) <= narrow_range * range.least;
    Table table = one_width ? blended_table(widest, type, blended_shape(widest, type))
                            : stretching_table(widest, type);
    set_ratio(table.filter, {1, static_cast<Frames>(widest.stretch) + 1});
    return table;
}

}  // namespace sincline::detail
