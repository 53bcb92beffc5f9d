#include "host/io/console.hpp"

#include "host/io/descriptor.hpp"
#include "host/io/file_error.hpp"
#include "host/io/letter_case.hpp"
#include "host/os/files.hpp"
#include "host/os/process.hpp"
#include "host/os/terminal.hpp"

#include <atomic>
#include <cctype>
#include <cstdlib>
#include <iomanip>
#include <mutex>
#include <new>
#include <sstream>

namespace sincline::host {
namespace {

const char* program_name = "sincline";
constinit std::atomic<bool> skips_cleanup{false};

struct Messages {
    /// A copy, since descriptor 2 itself is silenced while any thread decodes MP3.
    Descriptor file = Descriptor::copy_of(os::standard_error);
    std::mutex mutex;
    std::size_t status_width = 0;

    void write(std::string_view text) const {
        try {
            file.write(text, "standard error");
        } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): there is nobody to tell.
        }
    }

    void wipe_status() {
        if (status_width > 0) write('\r' + std::string(std::exchange(status_width, 0), ' ') + '\r');
    }
};

Messages& messages() {
    static Messages state;
    return state;
}

struct Character {
    std::size_t length = 0;  ///< In bytes. 0 for broken UTF-8.
    std::uint32_t code = 0;
};

Character first_character(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) return {1, lead};
    const std::size_t length = 2U + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
    if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return {};
    std::uint32_t code = lead & (0x7FU >> length);
    for (const char next : text.substr(1, length - 1)) {
        if ((next & 0xC0) != 0x80) return {};
        code = code << 6 | (next & 0x3F);
    }
    const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
    const bool invalid =
        (code >= 0xD800 && code < 0xE000) || code == 0xFFFE || code == 0xFFFF || code > 0x10FFFF;
    return overlong || invalid ? Character{} : Character{length, code};
}

/// The length in bytes of the character that starts `text`, or 0 if it is not fit to print.
std::size_t printable_length(std::string_view text) {
    const auto [length, code] = first_character(text);
    const bool control =
        code < 0x20 || (code >= 0x7F && code < 0xA0) || code == 0x2028 || code == 0x2029;
    return control ? 0 : length;
}

}  // namespace

int run_program(const char* program, const std::function<int()>& body) noexcept {
    program_name = program;
    os::prepare_process();
    messages();
    int status = exit_failure;
    try {
        status = body();
    } catch (const std::bad_alloc&) {
        report("out of memory");
    } catch (const std::exception& error) {
        report(error.what());
    }
    if (skips_cleanup) std::_Exit(status);
    return status;
}

void skip_cleanup_at_exit() noexcept {
    skips_cleanup = true;
}

void print(std::string_view text) {
    Descriptor::copy_of(os::standard_output).write(text, "standard output");
}

void report(std::string_view message) {
    Messages& out = messages();
    const std::scoped_lock lock{out.mutex};
    out.wipe_status();
    out.write(program_name + (": " + printable(message) + "\n"));
}

void show_status(std::string_view text) {
    Messages& out = messages();
    const std::scoped_lock lock{out.mutex};
    if (text.empty()) return out.wipe_status();
    out.status_width = std::max(out.status_width, text.size());
    // A line that wraps cannot be drawn over.
    if (const int columns = os::columns_of(out.file.get()); columns > 1)
        out.status_width = std::min<std::size_t>(out.status_width, columns - 1);
    std::string line{text};
    line.resize(out.status_width, ' ');
    out.write('\r' + line);
}

bool reports_to_terminal() {
    return os::is_terminal(messages().file.get());
}

std::optional<bool> ask(std::string_view question, bool input_is_audio) {
    Messages& out = messages();
    const bool has_keyboard = os::is_terminal(os::standard_input);
    if (!reports_to_terminal() || !(has_keyboard || input_is_audio)) return std::nullopt;
    // As a pager does, it reads standard error's terminal where a pipe has taken standard input.
    const Descriptor keyboard{
        os::open_keyboard_of(has_keyboard ? os::standard_input : out.file.get())};
    if (!keyboard) return std::nullopt;

    const std::scoped_lock lock{out.mutex};
    out.write(program_name + (": " + printable(question) + " [y/N] "));
    std::string answer;
    char letter = 0;
    while (keyboard.read_some({&letter, 1}, "the terminal") > 0 && letter != '\n') {
        if (std::isspace(static_cast<unsigned char>(letter)) == 0)
            answer += lower_case({&letter, 1});
    }
    if (letter != '\n') out.write("\n");
    return answer == "y" || answer == "yes";
}

void warn(std::string_view message) {
    report("warning: " + std::string{message});
}

std::string printable(std::string_view text) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string result;
    while (!text.empty()) {
        if (const std::size_t length = printable_length(text)) {
            result += text.substr(0, length);
            text.remove_prefix(length);
        } else {
            const auto byte = static_cast<unsigned char>(text[0]);
            result += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
            text.remove_prefix(1);
        }
    }
    return result;
}

std::string as_utf8(std::string_view text) {
    std::string_view rest = text;
    while (!rest.empty() && first_character(rest).length > 0) {
        rest.remove_prefix(first_character(rest).length);
    }
    if (rest.empty()) return std::string{text};
    std::string result;
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        if (byte >= 0x80) result += static_cast<char>(0xC0 | byte >> 6);
        result += static_cast<char>(byte >= 0x80 ? byte & 0xBF : byte);
    }
    return result;
}

std::string decimal(double value, int places) {
    std::ostringstream text;
    text << std::fixed << std::setprecision(places) << value;
    return text.str();
}

std::string counted(std::int64_t count, std::string_view noun) {
    return std::to_string(count) + " " + std::string{noun} + (count == 1 ? "" : "s");
}

}  // namespace sincline::host
