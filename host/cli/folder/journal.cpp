#include "host/cli/folder/journal.hpp"

#include "host/io/file_error.hpp"
#include "host/io/output_file.hpp"
#include "host/os/files.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace sincline::host {
namespace {

constexpr std::string_view header = "sincline state 2\n";
constexpr std::string_view header_1 = "sincline state 1\n";
constexpr std::array fields{&Record::settings,       &Record::input_folder, &Record::input_stamp,
                            &Record::input_contents, &Record::output_stamp, &Record::excess};
constexpr std::size_t digits = 16;

/// Far longer than any line, since a path has at most 4,096 bytes.
constexpr std::size_t block_bytes = 1 << 16;

std::string to_line(const Record& record) {
    std::string line;
    for (const auto field : fields) {
        for (int shift = 60; shift >= 0; shift -= 4) {
            line += "0123456789abcdef"[record.*field >> shift & 15];
        }
        line += ' ';
    }
    for (const char letter : record.output) {
        if (letter == '\\' || letter == '\n') line += '\\';
        line += letter == '\n' ? 'n' : letter;
    }
    return line + '\n';
}

std::optional<Record> parse(std::string_view line, bool is_version_1) {
    const std::span stored = std::span{fields}.first(fields.size() - (is_version_1 ? 1 : 0));
    if (line.size() < stored.size() * (digits + 1) + 2) return std::nullopt;
    Record record;
    for (const auto field : stored) {
        const std::string_view text = line.substr(0, digits);
        const auto read =
            std::from_chars(text.data(), text.data() + text.size(), record.*field, 16);
        if (read.ptr != text.data() + digits) return std::nullopt;
        line.remove_prefix(digits + 1);
    }
    for (std::size_t i = 0; i + 1 < line.size(); ++i) {
        const bool is_escaped = line[i] == '\\';
        if (is_escaped) ++i;
        record.output += is_escaped && line[i] == 'n' ? '\n' : line[i];
    }
    return record;
}

}  // namespace

Journal::Journal(std::filesystem::path folder)
    : folder_{std::move(folder)}, path_{(folder_ / file_name).string()} {
    open_and_lock();
    const std::string start = read(0, header.size());
    // A power cut can leave zeros in place of what was written.
    is_new_ = (start.size() < header.size() &&
               (header.starts_with(start) || header_1.starts_with(start))) ||
              start.find_first_not_of('\0') == std::string::npos;
    is_version_1_ = start == header_1;
    if (!is_new_ && !is_version_1_ && start != header) {
        throw FileError{path_, start.starts_with(header.substr(0, header.size() - 2))
                                   ? "comes from a later release"
                                   : "is damaged; remove it to have every output checked anew"};
    }
    if (!is_new_) load();
    if (is_version_1_) upgrade();
    if (!os::truncate(file_.get(), loaded_bytes_)) {
        throw FileError::from_errno(path_, "cannot write");
    }
    if (is_new_) file_.append(header, path_);
    loaded_bytes_ = std::max<std::int64_t>(loaded_bytes_, std::ssize(header));
}

void Journal::open_and_lock() {
    for (;;) {
        file_ = Descriptor{os::open(path_, os::Opening::log)};
        if (!file_) throw FileError::from_errno(path_, "cannot open");
        if (!os::try_lock(file_.get()))
            throw FileError{folder_.string(), "another run is writing to this folder"};
        // The run before may have rewritten the file between our opening and locking it.
        const auto opened = os::status_of(file_.get()), named = os::status_of(path_);
        if (!opened || !named || opened->number == named->number) return;
    }
}

void Journal::load() {
    loaded_bytes_ = std::ssize(header);
    for (;;) {
        const std::string block = read(loaded_bytes_, block_bytes);
        std::string_view rest{block.data(), block.rfind('\n') + 1};
        if (rest.empty() && block.size() < block_bytes) break;
        if (rest.empty()) loaded_bytes_ += std::ssize(block);
        while (!rest.empty()) {
            const std::string_view line = rest.substr(0, rest.find('\n') + 1);
            if (const std::optional<Record> record = parse(line, is_version_1_)) {
                lines_.push_back({digest_of(record->output), loaded_bytes_,
                                  static_cast<std::uint32_t>(line.size())});
            }
            loaded_bytes_ += std::ssize(line);
            rest.remove_prefix(line.size());
        }
    }
    std::ranges::sort(lines_, {},
                      [](const Line& line) { return std::pair{line.key, -line.offset}; });
}

void Journal::upgrade() {
    OutputFile copy{path_};
    std::string text{header};
    // Backwards, which keeps each output's records in their order.
    for (std::size_t line = lines_.size(); line-- > 0;) {
        text += to_line(record_at(line));
        if (text.size() >= block_bytes) copy.append(std::exchange(text, {}));
    }
    copy.append(text);
    copy.commit();
    is_version_1_ = false;
    lines_.clear();
    open_and_lock();
    load();
}

std::string Journal::read(std::int64_t offset, std::size_t bytes) const {
    std::string text(bytes, '\0');
    text.resize(file_.read_at(offset, text, path_));
    return text;
}

Record Journal::record_at(std::size_t line) const {
    Record record =
        parse(read(lines_[line].offset, lines_[line].bytes), is_version_1_).value_or(Record{});
    record.line = line;
    return record;
}

std::vector<Record> Journal::records_of(const std::string& output) const {
    std::vector<Record> records;
    for (const Line& line : std::ranges::equal_range(lines_, digest_of(output), {}, &Line::key)) {
        Record record = record_at(static_cast<std::size_t>(&line - lines_.data()));
        if (record.output == output) records.push_back(std::move(record));
    }
    return records;
}

std::optional<Record> Journal::find(const std::string& output, Digest stamp) const {
    for (Record& record : records_of(output)) {
        if (record.output_stamp == stamp) return std::move(record);
    }
    return std::nullopt;
}

void Journal::keep(const Record& record) {
    lines_[record.line].state = State::live;
}

void Journal::add(const Record& record) {
    const std::string line = to_line(record);
    const std::scoped_lock lock{mutex_};
    if (failure_) std::rethrow_exception(failure_);
    try {
        file_.append(line, path_);
        ++added_;
    } catch (const FileError&) {
        failure_ = std::current_exception();
        throw;
    }
}

void Journal::drop_earlier(const std::string& output) {
    for (const Record& record : records_of(output)) lines_[record.line].state = State::dead;
}

bool Journal::is_broken() {
    const std::scoped_lock lock{mutex_};
    return failure_ != nullptr;
}

void Journal::finish(const std::function<void(const Record&)>& visit) {
    for (std::size_t line = 0; line < lines_.size(); ++line) {
        if (lines_[line].state != State::unseen) continue;
        const Record record = record_at(line);
        const auto status = os::status_of((folder_ / record.output).string());
        const auto last = status ? find(record.output, output_stamp(*status)) : std::nullopt;
        const bool is_live = last && last->line == line;
        lines_[line].state = is_live ? State::live : State::dead;
        if (is_live) visit(record);
    }
    const auto dead = std::ranges::count(lines_, State::dead, &Line::state);
    if (2 * dead > std::ssize(lines_) + added_) rewrite();
}

void Journal::rewrite() {
    OutputFile copy{path_};
    std::string text{header};
    for (const Line& line : lines_) {
        if (line.state == State::live) text += read(line.offset, line.bytes);
        if (text.size() >= block_bytes) copy.append(std::exchange(text, {}));
    }
    copy.append(text);
    os::seek(file_.get(), loaded_bytes_, SEEK_SET);
    file_.copy_rest_to(copy.seekable(), path_, path_);
    copy.commit();
}

}  // namespace sincline::host
