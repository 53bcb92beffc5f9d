// The system's dialogs for a slot's files.
#pragma once

#include "plugins/core/folders.hpp"
#include "plugins/juce/file_card.hpp"

namespace sincline::plugin {

class FileDialog {
public:
    explicit FileDialog(PluginProcessor& processor) : processor_{processor} {}

    void load(Slot slot) {
        const std::string folder = folder_of(processor_.instance().state(), slot);
        ask("Load ", slot, juce::File{juce_text(folder)}, Flags::openMode,
            [slot](Instance& instance, const juce::File& file) {
                return instance.load(slot, file.getFullPathName().toStdString());
            });
    }

    void save_preset() {
        const Sound sound = processor_.instance().state();
        const juce::File folder{juce_text(folder_of(sound, Slot::preset))};
        std::ignore = folder.createDirectory();  // If it fails, the dialog opens elsewhere.
        const juce::String extension = juce_text(extensions_for(Slot::preset).front());
        const juce::String name =
            sound.preset.empty() ? "New preset" + extension : juce_text(sound.name(Slot::preset));
        ask("Save ", Slot::preset, folder.getChildFile(name),
            Flags::saveMode | Flags::warnAboutOverwriting,
            [extension](Instance& instance, juce::File file) {
                // The dialog has asked about replacing only the name that was typed.
                if (!file.hasFileExtension(extension)) {
                    file = file.getParentDirectory().getNonexistentChildFile(file.getFileName(),
                                                                             extension);
                }
                return instance.save_preset(file.getFullPathName().toStdString());
            });
    }

private:
    using Flags = juce::FileBrowserComponent;
    using Action = std::function<bool(Instance&, const juce::File&)>;

    void ask(const char* verb, Slot slot, juce::File start, int mode, const Action& action) {
        juce::StringArray patterns;
        for (const std::string& extension : extensions_for(slot)) {
            patterns.add("*" + juce_text(extension));
            patterns.add("*" + juce_text(extension).toUpperCase());
        }
        if (!(mode == Flags::openMode ? start : start.getParentDirectory()).isDirectory())
            start = juce::File::getSpecialLocation(juce::File::userHomeDirectory);
        chooser_.emplace(verb + noun_of(slot), start, patterns.joinIntoString(";"));
        chooser_->launchAsync(mode | Flags::canSelectFiles, [this, action](const auto& chooser) {
            if (const juce::File file = chooser.getResult(); file != juce::File{})
                processor_.edit([&](Instance& instance) { return action(instance, file); });
        });
    }

    PluginProcessor& processor_;
    std::optional<juce::FileChooser> chooser_;
};

}  // namespace sincline::plugin
