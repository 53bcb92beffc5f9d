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

/// The type of a stream that takes input. An empty packet changes nothing, but is checked as any.
SampleType open_type(StreamBank& bank, StreamId id) {
    bank.mark_lost(id, 0);
    return bank.stream(id).type;
}

nb::object add(StreamBank& bank, const Integers& rates, SampleType type) {
    return to_numpy(without_gil([&] {
        std::vector<StreamId> ids;
        ids.reserve(rates.size());
        try {
            for (const std::int64_t rate : all(rates)) ids.push_back(bank.add({rate, type}));
        } catch (...) {
            for (const StreamId id : ids) bank.remove(id);
            throw;
        }
        return ids;
    }));
}

template <void (StreamBank::*End)(StreamId)>
void end(StreamBank& bank, const Integers& ids) {
    for (const StreamId id : all(ids)) std::ignore = bank.stream(id);
    for (const StreamId id : all(ids)) {
        if (bank.contains(id)) (bank.*End)(id);  // It may be named twice.
    }
}

void mark_lost(StreamBank& bank, const Integers& ids, const Integers& frames) {
    bank.push(all(ids), std::vector<const void*>(ids.size()), all(frames));
}

/// The type of array that holds a stream's samples.
SampleType stored(SampleType type) noexcept {
    return type == SampleType::mulaw || type == SampleType::alaw ? SampleType::uint8 : type;
}

void require_type(StreamBank& bank, StreamId id, SampleType given) {
    const SampleType type = open_type(bank, id);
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

/// Finds where each stream's packet lies. Each `add` is false for what Python must convert first.
class Packets {
public:
    Packets(StreamBank& bank, std::span<const StreamId> ids) : bank_{bank}, ids_{ids} {
        samples_.reserve(ids.size());
        frames_.reserve(ids.size());
    }

    /// Bytes, or an array with one axis.
    [[nodiscard]] bool add(nb::handle packet) {
        const StreamId id = ids_[samples_.size()];
        if (PyBytes_CheckExact(packet.ptr())) return add_bytes(id, nb::borrow<nb::bytes>(packet));
        const PlainArray array{packet, false};
        if (!is_readable(array, 1)) return false;
        require_type(bank_, id, array.rows().type);
        return note(array.data(), array.rows().frames);
    }

    /// With `lengths`, the first lengths[i] samples of row i are a packet.
    [[nodiscard]] bool add_rows(nb::handle given, const std::optional<Integers>& lengths) {
        const PlainArray array{given, false};
        const ArrayView& rows = array.rows();
        if (!is_readable(array, 2) || rows.rows != std::ssize(ids_)) return false;
        const auto row_bytes = rows.row_stride * static_cast<int>(sample_bytes(rows.type));
        for (std::int64_t row = 0; row < rows.rows; ++row) {
            require_type(bank_, ids_[row], rows.type);
            note(static_cast<const char*>(rows.data) + row * row_bytes,
                 lengths ? (*lengths)(row) : rows.frames);
        }
        return true;
    }

    bool push() {
        const WithoutGil released;
        bank_.push(ids_, samples_, frames_);
        return true;
    }

private:
    static bool is_readable(const PlainArray& array, int axes) noexcept {
        const ArrayView& rows = array.rows();
        return array.axes() == axes && rows.type != SampleType::float64 &&
               (rows.frame_stride == 1 || rows.frames == 1);
    }

    bool add_bytes(StreamId id, const nb::bytes& bytes) {
        const SampleType type = open_type(bank_, id);
        if (bytes.size() % sample_bytes(type) != 0) {
            throw ConfigError{"stream " + std::to_string(id) + " takes " + name(type) + ", but " +
                              std::to_string(bytes.size()) + " bytes are not whole samples"};
        }
        return note(bytes.data(), static_cast<Frames>(bytes.size() / sample_bytes(type)));
    }

    bool note(const void* samples, Frames frames) {
        samples_.push_back(samples);
        frames_.push_back(frames);
        return true;
    }

    StreamBank& bank_;
    std::span<const StreamId> ids_;
    std::vector<const void*> samples_;
    std::vector<Frames> frames_;
};

/// False, with nothing pushed, for arguments that Python must first check or convert.
bool push(StreamBank& bank, nb::handle given_ids, nb::handle given,
          const std::optional<Integers>& lengths) {
    const GivenIds ids{given_ids};
    if (ids.all().empty()) return false;
    Packets packets{bank, ids.all()};
    if (ids.is_one()) return packets.add(given) && packets.push();
    if (!PyList_CheckExact(given.ptr())) return packets.add_rows(given, lengths) && packets.push();
    const nb::tuple held{given};  // Another thread could change the list.
    if (held.size() != ids.all().size()) return false;
    for (const nb::handle packet : held) {
        if (!packets.add(packet)) return false;
    }
    return packets.push();
}

/// The array shares ownership of its memory, so it is safe to touch for as long as it lives.
nb::object stage(StreamBank& bank, const Integers& ids, std::size_t frames) {
    const SampleType type = ids.size() == 0 ? SampleType::int16 : bank.stream(ids(0)).type;
    void* data = without_gil([&] { return bank.stage(all(ids), static_cast<Frames>(frames)); });
    const nb::dlpack::dtype dtype = type == SampleType::float32 ? nb::dtype<float>()
                                    : type == SampleType::int16 ? nb::dtype<std::int16_t>()
                                                                : nb::dtype<std::uint8_t>();
    const nb::capsule owner = owned(bank.staging_owner()).second;
    return nb::ndarray<nb::numpy>{data, {ids.size(), frames}, owner, {}, dtype}.cast();
}

nb::tuple describe_step(BankStep step, const nb::object& audio) {
    return nb::make_tuple(audio, step.audio.view().frames, to_numpy(std::move(step.lengths)),
                          to_numpy(std::move(step.ids)), step.streams_behind);
}

/// On a GPU it does not wait.
nb::tuple step_into(StreamBank& bank, const Output& out, std::uintptr_t stream) {
    const StepOptions options{stream_of(stream), Buffer{out.data(), out.nbytes()}};
    return describe_step(without_gil([&] { return bank.step(options); }), nb::none());
}

nb::tuple step(StreamBank& bank) {
    BankStep result = without_gil([&] {
        BankStep made = bank.step();
        made.audio.wait();
        return made;
    });
    const ArrayView view = result.audio.view();
    const nb::object audio = nb::cast(Exported{result.audio, {view.rows, view.frames}});
    return describe_step(std::move(result), audio);
}

nb::bytes save(const StreamBank& bank, StreamId id) {
    const std::vector<std::byte> snapshot = without_gil([&] { return bank.save(id); });
    return nb::bytes{snapshot.data(), snapshot.size()};
}

StreamId restore(StreamBank& bank, const nb::bytes& snapshot) {
    const std::span bytes{static_cast<const std::byte*>(snapshot.data()), snapshot.size()};
    return without_gil([&] { return bank.restore(bytes); });
}

void open(StreamBank* self, std::int64_t out_rate, Quality quality, Phase phase, SampleType type,
          int target, int place, int threads, double step_seconds) {
    const Location worker = location_of(place);
    new (self) StreamBank{{out_rate, quality, phase, type, location_of(target), worker.backend,
                           worker.device, threads, step_seconds}};
}

}  // namespace

void bind_bank(nb::module_& module) {
    using namespace nb::literals;
    const nb::call_guard<WithoutGil> released;
    nb::class_<StreamBank>(module, "StreamBank")
        .def("__init__", &open, released)
        .def("add", &add)
        .def("remove", &end<&StreamBank::remove>, released)
        .def("finish", &end<&StreamBank::finish>, released)
        .def("mark_lost", &mark_lost, released)
        .def("push", &push, "ids"_a.none(), "packets"_a.none(), "lengths"_a.none())
        .def("stage", &stage)
        .def("step_bytes", &StreamBank::step_bytes, released)
        .def("step_into", &step_into, "out"_a.noconvert(), "stream"_a)
        .def("step", &step)
        .def("save", &save)
        .def("restore", &restore)
        .def("contains", &StreamBank::contains)
        .def("size", &StreamBank::size);
}

}  // namespace sincline::python
