#include "host/options/arguments.hpp"

#include "host/io/console.hpp"

namespace sincline::host {
namespace {

bool has_commands(const CLI::App& app) {
    return app.get_require_subcommand_min() > 0;
}

/// CLI11 finds what is missing before what is unknown, which hides a typing error.
std::string describe_misuse(const CLI::App& app, const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    const std::vector<std::string> unknown = app.remaining(true);
    std::string cause = error.what();
    if (!unknown.empty()) {
        const bool is_command =
            has_commands(app) && chosen.empty() && !unknown.front().starts_with('-');
        cause =
            (is_command ? "unknown command '" : "unexpected argument '") + unknown.front() + "'";
    }
    const std::string command = chosen.empty() ? "" : " " + chosen.front()->get_name();
    return cause + " (see '" + app.get_name() + command + " --help')";
}

}  // namespace

std::optional<int> parse_arguments(int argc, char** argv, const std::string& program,
                                   const std::string& description,
                                   const std::function<void(CLI::App&)>& declare) {
    CLI::App app{description, program};
    declare(app);
    const bool lacks_command = argc < 2 && has_commands(app);
    try {
        if (lacks_command) throw CLI::CallForHelp{};
        app.parse(argc, argv);
        return std::nullopt;
    } catch (const CLI::CallForVersion& request) {
        print(std::string{request.what()} + "\n");
        return 0;
    } catch (const CLI::CallForHelp&) {
        print(app.help());
        return lacks_command ? exit_usage : 0;
    } catch (const CLI::ParseError& error) {
        report(describe_misuse(app, error));
        return exit_usage;
    }
}

CLI::Option* add_value(CLI::App& command, const std::string& flag, const std::string& shape,
                       const std::string& help, TakeValue take, bool repeatable) {
    const auto callback = [flag, take = std::move(take)](const CLI::results_t& texts) {
        try {
            for (const std::string& text : texts) take(text);
        } catch (const ConfigError& error) {
            throw CLI::ValidationError{flag, error.what()};
        }
        return true;
    };
    CLI::Option* option =
        command.add_option(flag, CLI::callback_t{callback}, help)->type_name(shape);
    if (repeatable) option->take_all();
    return option->option_text(shape);
}

void add_clip(CLI::App& command, bool& clip) {
    command.add_flag("--clip", clip, "Let loud output clip, and do not turn it down");
}

void add_overwrite(CLI::App& command, bool& overwrite, const std::string& more) {
    command.add_flag("--overwrite", overwrite, "Replace a file without asking" + more);
}

}  // namespace sincline::host
