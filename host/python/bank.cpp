// StreamBank, with calls that take many streams at once. Each changes all of them or none.
#include <sincline/stream_bank.hpp>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <memory>
#include <string>
#include <tuple>
#include <utility>

#include "host/python/chains.hpp"
#include "host/python/plain_array.hpp"

namespace sincline::python {
namespace {

using Integers = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

std::span<const std::int64_t> all(const Integers& values) {
    return {values.data(), values.size()};
}

/// Hands `value` to a capsule, which a NumPy array can have as its owner.
template <class T>
std::pair<T&, nb::capsule> owned(T value) {
    auto* held = new T{std::move(value)};
    return {*held, nb::capsule{held, [](void* self) noexcept { delete static_cast<T*>(self); }}};
}

template <class T>
nb::object to_numpy(std::vector<T> values) {
    const auto [held, owner] = owned(std::move(values));
    return nb::ndarray<nb::numpy, T>{held.data(), {held.size()}, owner}.cast();
}

template <class Work>
auto without_gil(const Work& work) {
    const WithoutGil released;
    return work();
}

/// Outward, the rate and type of all input.
using Source = std::optional<std::pair<std::int64_t, SampleType>>;

/// With a source, the rates and the type are those of the output.
nb::object add(StreamBank& bank, const Integers& rates, SampleType type, int channels,
               const std::vector<float>& gains, const Source& source) {
    return to_numpy(without_gil([&] {
        std::vector<StreamId> ids;
        ids.reserve(rates.size());
        try {
            for (const std::int64_t rate : all(rates)) {
                const float db = for_clip(gains, ids.size());
                if (source && rate == 0) throw ConfigError{"the output rate in Hz is 0"};
                ids.push_back(bank.add(
                    source ? BankStream{source->first, source->second, channels, db, rate, type}
                           : BankStream{rate, type, channels, db}));
            }
        } catch (...) {
            for (const StreamId id : ids) bank.remove(id);
            throw;
        }
        return ids;
    }));
}

/// With `Open`, they must still take input. An empty packet changes nothing, but is checked as any.
template <void (StreamBank::*Call)(StreamId), bool Open>
void for_each(StreamBank& bank, const Integers& ids) {
    for (const StreamId id : all(ids)) Open ? bank.mark_lost(id, 0) : void(bank.stream(id));
    for (const StreamId id : all(ids)) {
        if (bank.contains(id)) (bank.*Call)(id);  // It may be named twice.
    }
}

/// The gains have been checked.
void set_gain(StreamBank& bank, const Integers& ids, const std::vector<float>& gains) {
    for (const StreamId id : all(ids)) std::ignore = bank.stream(id);
    for (std::size_t i = 0; i < ids.size(); ++i) bank.set_gain(ids(i), for_clip(gains, i));
}

template <class Ask>
nb::object ask_each(const Integers& ids, Ask ask) {
    std::vector<std::int64_t> answers(ids.size());
    std::ranges::transform(all(ids), answers.begin(), ask);
    return to_numpy(std::move(answers));
}

void mark_lost(StreamBank& bank, const Integers& ids, const Integers& frames) {
    bank.push(all(ids), std::vector<const void*>(ids.size()), all(frames));
}

/// The type of array that holds a stream's samples.
SampleType stored(SampleType type) noexcept {
    return type == SampleType::mulaw || type == SampleType::alaw ? SampleType::uint8 : type;
}

void require_type(const BankStream& stream, StreamId id, SampleType given) {
    const SampleType type = stream.type;
    if (stored(type) == given) return;
    const std::string message = "stream " + std::to_string(id) + " takes " + name(type) +
                                (stored(type) == type ? "" : " in uint8") +
                                ", but its packet holds " + name(given);
    throw nb::type_error(message.c_str());
}

/// One id or a row of them, as an int or as NumPy's int64. It needs the GIL.
class GivenIds {
public:
    explicit GivenIds(nb::handle ids) noexcept {
        if (PyLong_CheckExact(ids.ptr())) {
            if (nb::try_cast(ids, one_)) all_ = {&one_, 1};
        } else if (PyObject_GetBuffer(ids.ptr(), &buffer_, PyBUF_ND | PyBUF_FORMAT) != 0) {
            PyErr_Clear();
        } else if (buffer_.ndim <= 1 && holds_ids()) {
            all_ = {static_cast<const StreamId*>(buffer_.buf), buffer_.len / sizeof(StreamId)};
        }
    }
    ~GivenIds() { PyBuffer_Release(&buffer_); }
    GivenIds(const GivenIds&) = delete;
    GivenIds& operator=(const GivenIds&) = delete;

    /// Empty if they are anything else.
    [[nodiscard]] std::span<const StreamId> all() const noexcept { return all_; }
    [[nodiscard]] bool is_one() const noexcept { return buffer_.ndim == 0; }

private:
    [[nodiscard]] bool holds_ids() const noexcept {
        const std::string_view format = buffer_.format;
        return (format == "l" || format == "q") && buffer_.itemsize == sizeof(StreamId) &&
               reinterpret_cast<std::uintptr_t>(buffer_.buf) % alignof(StreamId) == 0;
    }

    Py_buffer buffer_{};
    StreamId one_ = 0;
    std::span<const StreamId> all_;
};

bool is_readable(const PlainArray& array, int axes) noexcept {
    const ArrayView& rows = array.rows();
    return array.axes() == axes && rows.type != SampleType::float64 &&
           (rows.frame_stride == 1 || rows.frames == 1);
}

/// Finds where each stream's packet lies.
class Packets {
public:
    Packets(StreamBank& bank, std::span<const StreamId> ids) : bank_{bank}, ids_{ids} {
        packets_.reserve(ids.size());
    }

    /// Bytes, or an array with one axis. False for what Python must convert first.
    [[nodiscard]] bool add(nb::handle packet) {
        if (PyBytes_CheckExact(packet.ptr())) {
            const auto bytes = nb::borrow<nb::bytes>(packet);
            packets_.emplace_back(static_cast<const std::byte*>(bytes.data()), bytes.size());
            return true;
        }
        const PlainArray array{packet, false};
        if (!is_readable(array, 1)) return false;
        const StreamId id = ids_[packets_.size()];
        const ArrayView& row = array.rows();
        require_type(bank_.stream(id), id, row.type);
        packets_.emplace_back(static_cast<const std::byte*>(row.data),
                              row.frames * sample_bytes(row.type));
        has_arrays_ = true;
        return true;
    }

    /// An array is whole frames, so it cannot be the rest of one that came as bytes.
    bool push() {
        const WithoutGil released;
        if (!has_arrays_) return bank_.push_bytes(ids_, packets_), true;
        std::vector<const void*> samples(ids_.size());
        std::vector<Frames> frames(ids_.size());
        for (std::size_t i = 0; i < ids_.size(); ++i) {
            const BankStream stream = bank_.stream(ids_[i]);
            const std::size_t size = sample_bytes(stream.type) * stream.channels;
            if (packets_[i].size() % size != 0) {
                throw ConfigError{"a frame of stream " + std::to_string(ids_[i]) + " has " +
                                  std::to_string(size) +
                                  " bytes, and only a call with bytes alone may end within one"};
            }
            samples[i] = packets_[i].data();
            frames[i] = static_cast<Frames>(packets_[i].size() / size);
        }
        bank_.push(ids_, samples, frames);
        return true;
    }

private:
    StreamBank& bank_;
    std::span<const StreamId> ids_;
    std::vector<std::span<const std::byte>> packets_;
    bool has_arrays_ = false;
};

void push_rows(StreamBank& bank, std::span<const StreamId> ids, const ArrayView& rows,
               const std::optional<Integers>& lengths, StreamHandle stream) {
    try {
        const Interruptible released;
        bank.push(ids, rows, lengths ? all(*lengths) : std::span<const Frames>{}, stream);
    } catch (const ConfigError&) {
        for (const StreamId id : ids) require_type(bank.stream(id), id, rows.type);
        throw;
    }
}

/// False, with nothing pushed, for arguments that Python must first check or convert.
bool push(StreamBank& bank, nb::handle given_ids, nb::handle given,
          const std::optional<Integers>& lengths) {
    const GivenIds ids{given_ids};
    if (ids.all().empty()) return false;
    if (!ids.is_one() && !PyList_CheckExact(given.ptr())) {
        const PlainArray array{given, false};
        if (!is_readable(array, 2) || array.rows().rows != std::ssize(ids.all())) return false;
        return push_rows(bank, ids.all(), array.rows(), lengths, nullptr), true;
    }
    Packets packets{bank, ids.all()};
    if (ids.is_one()) return packets.add(given) && packets.push();
    const nb::tuple held{given};  // Another thread could change the list.
    if (held.size() != ids.all().size()) return false;
    for (const nb::handle packet : held) {
        if (!packets.add(packet)) return false;
    }
    return packets.push();
}

void push_from_gpu(StreamBank& bank, const Integers& ids, const Input& rows,
                   const std::optional<Integers>& lengths, int place, std::uintptr_t stream) {
    const ArrayView view{rows.data(),
                         type_of(rows),
                         static_cast<std::int64_t>(rows.shape(0)),
                         static_cast<Frames>(rows.shape(1)),
                         stride_of(rows, 0),
                         stride_of(rows, 1),
                         location_of(place)};
    push_rows(bank, all(ids), view, lengths, stream_of(stream));
}

/// The array shares ownership of its memory, so it is safe to touch for as long as it lives.
nb::object stage(StreamBank& bank, const Integers& ids, std::size_t frames) {
    const BankStream first = ids.size() == 0 ? BankStream{} : bank.stream(ids(0));
    const SampleType type = first.type;
    void* data = without_gil([&] { return bank.stage(all(ids), static_cast<Frames>(frames)); });
    const nb::dlpack::dtype dtype = type == SampleType::float32 ? nb::dtype<float>()
                                    : type == SampleType::int16 ? nb::dtype<std::int16_t>()
                                                                : nb::dtype<std::uint8_t>();
    const nb::capsule owner = owned(bank.staging_owner()).second;
    const std::size_t shape[] = {ids.size(), frames, static_cast<std::size_t>(first.channels)};
    const std::size_t axes = first.channels > 1 ? 3 : 2;
    return nb::ndarray<nb::numpy>{data, axes, shape, owner, nullptr, dtype}.cast();
}

nb::tuple describe_step(BankStep step, const nb::object& audio) {
    return nb::make_tuple(audio, step.audio.view().frames, to_numpy(std::move(step.lengths)),
                          to_numpy(std::move(step.ids)), step.streams_behind,
                          to_numpy(std::move(step.ended)));
}

/// On a GPU it does not wait.
nb::tuple step_into(StreamBank& bank, const Output& out, std::uintptr_t stream) {
    const StepOptions options{stream_of(stream), Buffer{out.data(), out.nbytes()}};
    return describe_step(without_gil([&] { return bank.step(options); }), nb::none());
}

/// With `bands`, its rows are frames of so many values.
nb::tuple step(StreamBank& bank, int bands) {
    BankStep result = without_gil([&] {
        BankStep made = bank.step();
        made.audio.wait();
        return made;
    });
    const ArrayView view = result.audio.view();
    const Shape shape =
        bands == 0 ? Shape{view.rows, view.frames} : Shape{view.rows, view.frames / bands, bands};
    const nb::object audio = nb::cast(Exported{result.audio, shape});
    return describe_step(std::move(result), audio);
}

/// Those that are not empty, by id.
nb::dict packets_of(
    const nb::ndarray<const std::uint8_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>& rows,
    const nb::ndarray<const std::int32_t, nb::ndim<1>, nb::device::cpu>& lengths,
    const Integers& ids) {
    nb::dict packets;
    for (std::size_t row = 0; row < std::min({rows.shape(0), lengths.size(), ids.size()}); ++row) {
        const auto size = std::min<std::size_t>(lengths(row), rows.shape(1));
        if (size > 0) packets[nb::int_{ids(row)}] = nb::bytes{&rows(row, 0), size};
    }
    return packets;
}

nb::bytes save(const StreamBank& bank, StreamId id) {
    const std::vector<std::byte> snapshot = without_gil([&] { return bank.save(id); });
    return nb::bytes{snapshot.data(), snapshot.size()};
}

/// Outward, it must take the input that all the others do.
StreamId restore(StreamBank& bank, const nb::bytes& snapshot, const Source& source) {
    const std::span bytes{static_cast<const std::byte*>(snapshot.data()), snapshot.size()};
    const WithoutGil released;
    const StreamId id = bank.restore(bytes);
    const BankStream saved = bank.stream(id);
    if (!source || (*source == std::pair{saved.in_rate, saved.type} && saved.channels == 1))
        return id;
    bank.remove(id);
    const auto text = [](std::int64_t rate, SampleType type) {
        return name(type) + (" at " + std::to_string(rate)) + " Hz";
    };
    throw ConfigError{"the snapshot is from a bank that takes " + text(saved.in_rate, saved.type) +
                      (saved.channels > 1 ? " in several channels" : "") + ", but this one takes " +
                      text(source->first, source->second)};
}

void open(StreamBank* self, std::int64_t out_rate, Quality quality, Phase phase, SampleType type,
          int target, int place, int threads, double step_seconds, const Chains& chain, bool steady,
          double packet_seconds) {
    const Location worker = location_of(place);
    new (self)
        StreamBank{{out_rate, quality, phase, type, location_of(target), worker.backend,
                    worker.device, threads, step_seconds, chain.at(0), steady, packet_seconds}};
}

}  // namespace

void bind_bank(nb::module_& module) {
    using namespace nb::literals;
    const nb::call_guard<WithoutGil> released;
    nb::class_<StreamBank>(module, "StreamBank")
        .def("__init__", &open, released)
        .def("add", &add, "rates"_a, "type"_a, "channels"_a, "gains"_a, "source"_a.none())
        .def("remove", &for_each<&StreamBank::remove, false>, released)
        .def("finish", &for_each<&StreamBank::finish, false>, released)
        .def(
            "flush", [](StreamBank& bank, const Integers& ids) { bank.flush(all(ids)); }, released)
        .def("clear", &for_each<&StreamBank::clear, true>, released)
        .def("set_gain", &set_gain, released)
        .def("waiting_frames",
             [](const StreamBank& bank, const Integers& ids) {
                 return ask_each(ids, [&](StreamId id) { return bank.waiting_frames(id); });
             })
        .def("latency_frames",
             [](const StreamBank& bank, const Integers& ids) {
                 return ask_each(ids, [&](StreamId id) { return bank.latency_frames(id); });
             })
        .def("channels",
             [](const StreamBank& bank, const Integers& ids) {
                 return ask_each(ids, [&](StreamId id) { return bank.stream(id).channels; });
             })
        .def("push_from_gpu", &push_from_gpu, "ids"_a, "rows"_a.noconvert(), "lengths"_a.none(),
             "place"_a, "stream"_a)
        .def("mark_lost", &mark_lost, released)
        .def("push", &push, "ids"_a.none(), "packets"_a.none(), "lengths"_a.none())
        .def("stage", &stage)
        .def("step_bytes", &StreamBank::step_bytes, released)
        .def("step_into", &step_into, "out"_a.noconvert(), "stream"_a)
        .def("step", &step)
        .def("save", &save)
        .def("restore", &restore, "snapshot"_a, "source"_a.none())
        .def("contains", &StreamBank::contains)
        .def("size", &StreamBank::size);
    module.def("packets_of", &packets_of);
}

}  // namespace sincline::python
