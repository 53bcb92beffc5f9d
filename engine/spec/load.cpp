// Reads the stored form. Errors are ConfigErrors until load() makes them FormatErrors.
#include <sincline/chain.hpp>

#include <algorithm>
#include <cstring>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <utility>

#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/spec/base64.hpp"
#include "engine/spec/step_types.hpp"
#include "engine/spec/stored_form.hpp"
#include "engine/spec/text.hpp"

namespace sincline::detail::spec {
namespace {

using Json = nlohmann::json;

/// Stops the parser as soon as a document is more than any chain needs, since it takes many times
/// the memory of its text.
class Screen {
public:
    bool operator()(int depth, Json::parse_event_t event, const Json& parsed) {
        using enum Json::parse_event_t;
        // A level of branches is an object and two lists. Each step may have a response.
        if (depth > 3 * (max_chain_depth + 2)) refuse_depth();
        if (event == object_start && ++objects_ > 2 * max_chain_steps + 1) refuse_steps();
        if (++events_ > 2 * max_chain_steps * max_mix_channels * max_mix_channels)
            throw ConfigError{"it has more values than any chain may"};
        if (event == object_start) keys_.emplace_back();
        if (event == object_end) keys_.pop_back();
        if (event != key) return true;
        const auto& name = parsed.get_ref<const std::string&>();
        if (keys_.back().size() > max_chain_steps) throw ConfigError{"an object has too many keys"};
        if (!keys_.back().insert(name).second)
            throw ConfigError{in_quotes(name) + " is given twice"};
        return true;
    }

private:
    int objects_ = 0, events_ = 0;
    std::vector<std::set<std::string>> keys_;
};

Json parse_document(std::string_view text) {
    // The parser's errors would quote each of these as eight bytes.
    std::string spaced{text};
    std::ranges::replace_if(
        spaced, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
    const auto invalid_at = [&](std::size_t byte) {
        const std::string_view before = text.substr(0, byte);
        return ConfigError{"it is not valid JSON at line " +
                           std::to_string(std::ranges::count(before, '\n') + 1) + ", column " +
                           std::to_string(before.size() - before.rfind('\n'))};
    };
    // The parser would take it for the end.
    if (const auto zero = text.find('\0'); zero != std::string::npos) throw invalid_at(zero);
    try {
        return Json::parse(spaced, Screen{});
    } catch (const Json::parse_error& error) {
        if (error.byte <= text.size()) throw invalid_at(error.byte - 1);
        throw ConfigError{text.empty() ? "it is empty" : "it is cut short"};
    } catch (const Json::out_of_range&) {
        throw ConfigError{"it has a number that is too large"};
    }
}

void expect(bool holds, std::string_view what, const char* kind) {
    if (!holds) throw ConfigError{std::string{what} + " must be " + kind};
}

const Json::array_t& list_in(const Json& value, std::string_view what) {
    expect(value.is_array(), what, "a list");
    return value.get_ref<const Json::array_t&>();
}

const std::string& text_in(const Json& value, std::string_view what) {
    expect(value.is_string(), what, "a string");
    return value.get_ref<const std::string&>();
}

double number_in(const Json& value, std::string_view what) {
    expect(value.is_number(), what, "a number");
    return value.get<double>();
}

std::int64_t whole_in(const Json& value, std::string_view what) {
    expect(value.is_number_integer(), what, "a whole number");
    return static_cast<std::int64_t>(std::min(value.get<double>(), 1e18));
}

/// Hands each member over once, so that those left are known to be mistakes.
class Members {
public:
    explicit Members(Json& object) : object_{object} {
        expect(object.is_object(), "it", "a JSON object");
    }

    std::optional<Json> take(const std::string& key) {
        const auto found = object_.find(key);
        if (found == object_.end()) return std::nullopt;
        std::optional<Json> value{std::in_place, std::move(*found)};
        object_.erase(found);
        return value;
    }

    Json need(const std::string& key) {
        if (std::optional<Json> value = take(key)) return std::move(*value);
        throw ConfigError{"it has no '" + key + "'"};
    }

    Json take_list(const std::string& key) { return take(key).value_or(Json::array()); }

    void refuse_rest() const {
        if (!object_.empty())
            throw ConfigError{"the key " + in_quotes(object_.begin().key()) + " is not known"};
    }

private:
    Json& object_;
};

/// Calls read(item, index) for each.
template <class Read>
auto read_list(Json list, std::string_view what, Read read) {
    std::vector<decltype(read(list, 0))> items;
    items.reserve(list_in(list, what).size());
    for (Json& item : list) items.push_back(read(item, items.size()));
    return items;
}

template <class Read>
auto read_items(Json list, std::string_view what, const char* item_name, Read read) {
    return read_list(std::move(list), what, [&](Json& item, std::size_t index) {
        return within_item(item_name, index, [&] { return read(item); });
    });
}

fx::Taps read_response(Json& object) {
    Members members{object};
    const std::int64_t rate = whole_in(members.need("rate"), "rate");
    const Json channels = members.need("float32");
    members.refuse_rest();
    std::vector<float> taps;
    std::size_t frames = 0;
    for (const Json& channel : list_in(channels, "float32")) {
        const std::string bytes = from_base64(text_in(channel, "a channel")).value_or("");
        if (taps.empty()) frames = bytes.size() / sizeof(float);
        expect(frames > 0 && bytes.size() == frames * sizeof(float), "its channels",
               "floats in base64, and all as long");
        taps.resize(taps.size() + frames);
        std::memcpy(&taps[taps.size() - frames], bytes.data(), bytes.size());
    }
    const auto length = static_cast<Frames>(frames);
    return {
        ConstAudioView::strided(taps.data(), static_cast<int>(channels.size()), length, length, 1),
        rate};
}

Matrix read_matrix(Json rows) {
    return read_list(std::move(rows), "matrix", [](Json& row, std::size_t) {
        return read_list(std::move(row), "a row of the matrix", [](Json& gain, std::size_t) {
            return static_cast<float>(number_in(gain, "a gain in the matrix"));
        });
    });
}

double read_value(const Setting& setting, const Json& value) {
    if (setting.type == Setting::Type::choice)
        return setting.choice(value.is_boolean() ? value.dump() : text_in(value, setting.name));
    return value == "-inf" ? -std::numeric_limits<double>::infinity()
                           : number_in(value, setting.name);
}

class Reader {
public:
    explicit Reader(const ChainFiles& files) noexcept : files_{files} {}

    ChainSpec read_document(Json document) {
        Members members{document};
        const std::int64_t version = whole_in(members.need("version"), "version");
        if (version > stored_version) {
            throw ConfigError{"it is of version " + std::to_string(version) +
                              ", from a later release; this one reads up to version " +
                              std::to_string(stored_version)};
        }
        require_range("version", version, 1, stored_version);
        Json responses = members.take_list("responses"), models = members.take_list("models");
        std::optional<Json> steps = members.take("steps");
        members.refuse_rest();
        require_range("the number of models", std::ssize(models), 0, max_chain_steps);
        responses_ = read_items(std::move(responses), "responses", "response", read_response);
        models_ = read_items(std::move(models), "models", "model",
                             [](Json& text) { return AmpModel::parse(text_in(text, "it")); });
        return read_steps(steps ? std::move(*steps) : members.need("steps"));
    }

private:
    ChainSpec read_steps(Json list) {
        return read_list(std::move(list), "steps", [&](Json& object, std::size_t index) {
            const StepType& type = *within_item("step", index, [&] {
                return &type_named(text_in(Members{object}.need("type"), "type"));
            });
            return within_step(index, type.name, [&] { return read_step(type, object); });
        });
    }

    fx::Step read_step(const StepType& type, Json& object) {
        if (++steps_ > max_chain_steps) refuse_steps();
        Members members{object};
        Draft draft;
        switch (type.holds) {
            case Holds::nothing:
                break;
            case Holds::matrix:
                draft.matrix = read_matrix(members.need("matrix"));
                break;
            case Holds::taps:
                if (!read_file(type, members, "response", draft))
                    draft.taps = stored(responses_, members, "response");
                break;
            case Holds::model:
                if (!read_file(type, members, "model", draft))
                    draft.model = stored(models_, members, "model");
                break;
            case Holds::steps:
                draft.chains = {read_steps(members.take_list("steps"))};
                break;
            case Holds::branches:
                draft.chains =
                    read_items(members.need("branches"), "branches", "branch",
                               [&](Json& branch) { return read_steps(std::move(branch)); });
                break;
        }
        for (auto member = object.begin(); member != object.end(); ++member) {
            const Setting& setting = setting_named(type.settings, member.key());
            draft.give(setting, read_value(setting, *member));
        }
        return type.make(std::move(draft));
    }

    bool read_file(const StepType& type, Members& members, const std::string& key, Draft& draft) {
        const std::optional<Json> file = members.take("file");
        if (file && members.take(key))
            throw ConfigError{"it has both a 'file' and a '" + key + "'"};
        if (file) files_.read(type.holds, text_in(*file, "file"), draft);
        return file.has_value();
    }

    template <class T>
    static T stored(const std::vector<T>& list, Members& members, const std::string& key) {
        const std::optional<Json> given = members.take(key);
        if (!given) throw ConfigError{"it needs a 'file' or a '" + key + "'"};
        const std::int64_t index = whole_in(*given, key);
        if (index >= 0 && index < std::ssize(list)) return list[index];
        throw ConfigError{"there is no " + key + " " + std::to_string(index) + " in '" + key +
                          "s'"};
    }

    FileCache files_;
    std::vector<fx::Taps> responses_;
    std::vector<AmpModel> models_;
    int steps_ = 0;
};

}  // namespace
}  // namespace sincline::detail::spec

sincline::ChainSpec sincline::ChainSpec::load(std::string_view text, const ChainFiles& files) {
    using namespace detail::spec;
    const detail::FloatScope float_scope;
    try {
        return within([] { return std::string{"the stored chain"}; },
                      [&] { return Reader{files}.read_document(parse_document(text)); });
    } catch (const ConfigError& error) {
        throw FormatError{error.what()};
    }
}
