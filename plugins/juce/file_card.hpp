// Shows what a slot holds, with the buttons that browse, step and remove it.
#pragma once

#include "host/io/console.hpp"
#include "plugins/juce/controls.hpp"

namespace sincline::plugin {

/// Opens the list of a slot's folder.
using Browse = std::function<void(Slot)>;

[[nodiscard]] inline juce::String noun_of(Slot slot) {
    return std::array{"pedal", "amp", "cabinet A", "cabinet B", "room", "preset"}[index_of(slot)];
}

/// The buttons that any slot has.
struct SlotButtons {
    SlotButtons(PluginProcessor& processor, Slot slot, const Browse& open)
        : previous{"Previous " + noun_of(slot), chevron({}, 3), step(processor, slot, false)},
          next{"Next " + noun_of(slot), chevron({}, 1), step(processor, slot, true)},
          browse{"Load " + noun_of(slot), lines({{-6, -4, 6, -4}, {-6, 0, 6, 0}, {-6, 4, 6, 4}}),
                 [open, slot] { open(slot); }},
          remove{"Remove " + noun_of(slot), lines({{-4, -4, 4, 4}, {4, -4, -4, 4}}),
                 [&processor, slot] {
                     processor.edit([slot](Instance& instance) { return instance.clear(slot); });
                 }} {}

    static std::function<void()> step(PluginProcessor& processor, Slot slot, bool forward) {
        return [&processor, slot, forward] {
            processor.edit([=](Instance& instance) { return instance.step(slot, forward); });
        };
    }

    ActionButton previous, next, browse, remove;
};

class FileCard final : public Group, public juce::SettableTooltipClient {
public:
    FileCard(PluginProcessor& processor, Slot slot, const Browse& open)
        : slot_{slot}, buttons_{processor, slot, open} {
        add({&buttons_.previous, &buttons_.next, &buttons_.browse, &buttons_.remove});
        setTitle("Loaded " + noun_of(slot));
    }

    void update(const Status& status, double) override {
        if (files_ == status.sound.files) return;
        files_ = status.sound.files;
        label_ = label_of(status.sound, slot_);
        const juce::String all = join({label_.title, label_.gear, author(), label_.details}, "\n");
        setDescription(all);
        setTooltip(all + "\n" + juce_text(host::printable(status.sound.path(slot_))));
        resized();
        repaint();
    }

private:
    static constexpr int button_height = 24;

    static juce::String join(std::initializer_list<std::string> parts, const char* between) {
        juce::StringArray kept;
        for (const std::string& part : parts) {
            if (!part.empty()) kept.add(juce_text(part));
        }
        return kept.joinIntoString(juce_text(between));
    }

    [[nodiscard]] bool is_loaded() const { return files_ && files_->has(slot_); }
    [[nodiscard]] std::string author() const {
        return label_.author.empty() ? "" : "by " + label_.author;
    }

    void paint(juce::Graphics& g) override {
        Box box = getLocalBounds().toFloat();
        draw_panel(g, box, colours::well, colours::control, 6);
        box = box.reduced(10, 6).withTrimmedBottom(button_height + 2);
        const Box title = box.removeFromTop(22);
        if (!is_loaded()) {
            draw_text(g, "No " + noun_of(slot_), title, font_of(14), colours::quiet);
            draw_text(g, holds_model(slot_) ? "Drop a .nam file here" : "Drop an IR here",
                      box.removeFromTop(17), font_of(11.5F), colours::quiet.withAlpha(0.75F));
            return;
        }
        draw_text(g, juce_text(label_.title), title, font_of(14, true), colours::text);
        const bool has_one_row = box.getHeight() < 34;
        const juce::String rows =
            join({label_.gear, author(), label_.details}, has_one_row ? "  \xC2\xB7  " : "\n");
        g.setFont(font_of(11.5F));
        g.setColour(colours::quiet);
        for (const juce::String& row : juce::StringArray::fromLines(rows.replace("  ", " "))) {
            g.drawFittedText(row, box.removeFromTop(17).toNearestInt(),
                             juce::Justification::centredLeft, 1, 0.85F);
        }
    }

    void resized() override {
        const auto row = getLocalBounds().reduced(6).removeFromBottom(button_height);
        auto& [previous, next, browse, remove] = buttons_;
        for (ActionButton* button : {&previous, &next, &remove}) button->setVisible(is_loaded());
        browse.setButtonText(is_loaded() ? "" : "Load");
        is_loaded() ? share_row(row, {&previous, &next, &browse, &remove}, 4)
                    : browse.setBounds(row);
    }

    Slot slot_;
    SlotButtons buttons_;
    std::optional<LoadedFiles> files_;
    Label label_;
};

}  // namespace sincline::plugin
