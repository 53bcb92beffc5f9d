// The row above the rig: presets, A/B, undo, and the switches for the whole plugin.
#pragma once

#include "plugins/juce/file_dialog.hpp"

namespace sincline::plugin {

class ToolBar final : public Group {
public:
    ToolBar(PluginProcessor& processor, const Browse& open, FileDialog& dialog)
        : preset_{processor, Slot::preset, open},
          save_{"Save preset", {}, [&dialog] { dialog.save_preset(); }},
          side_a_{"Play side A", {}, choose_side(processor, false)},
          side_b_{"Play side B", {}, choose_side(processor, true)},
          copy_{"Copy to the other side", {}, edit(processor, &Instance::copy_to_other_side)},
          undo_{"Undo", curled_arrow(1), edit(processor, &Instance::undo)},
          redo_{"Redo", curled_arrow(-1), edit(processor, &Instance::redo)},
          settings_{"Settings", {}, {}},
          tuner_{processor, Id::tuner, Switch::Style::key},
          bypass_{processor, Id::bypass, Switch::Style::slide} {
        add({&preset_.previous, &preset_.browse, &preset_.next, &save_, &preset_.remove, &side_a_,
             &side_b_, &copy_, &undo_, &redo_, &tuner_, &settings_, &bypass_});
        preset_.remove.setTitle("Start a new preset");
        preset_.remove.setTooltip("Empties the rig. No file is deleted.");
        for (const auto& [button, text] : {std::pair{&save_, "Save"},
                                           {&preset_.remove, "New"},
                                           {&side_a_, "A"},
                                           {&side_b_, "B"},
                                           {&settings_, "Settings"}}) {
            button->setButtonText(text);
        }
        settings_.setClickingTogglesState(true);
    }

    void update(const Status& status, double seconds) override {
        Group::update(status, seconds);
        const juce::String name = juce_text(label_of(status.sound, Slot::preset).title);
        preset_.browse.setButtonText(name.isEmpty() ? "No preset" : name);
        preset_.browse.setDescription(name);
        side_a_.setToggleState(!status.is_side_b, juce::dontSendNotification);
        side_b_.setToggleState(status.is_side_b, juce::dontSendNotification);
        copy_.setButtonText(status.is_side_b ? "Copy to A" : "Copy to B");
        undo_.setEnabled(status.can_undo);
        redo_.setEnabled(status.can_redo);
    }

    [[nodiscard]] juce::Button& settings() noexcept { return settings_; }

private:
    static std::function<void()> edit(PluginProcessor& processor, bool (Instance::*change)()) {
        return [&processor, change] { processor.edit(change); };
    }

    static std::function<void()> choose_side(PluginProcessor& processor, bool is_b) {
        return [&processor, is_b] {
            if (processor.instance().state().is_side_b != is_b)
                processor.edit(&Instance::switch_side);
        };
    }

    /// It points left, or with -1, right.
    static juce::Path curled_arrow(float side) {
        juce::Path path = lines({{-3, -6, -6.5F, -2.5F, -3, 1}, {-6.5F, -2.5F, 2, -2.5F}});
        path.cubicTo(8, -2.5F, 8, 5.5F, 2, 5.5F);
        path.lineTo(-1, 5.5F);
        path.applyTransform(juce::AffineTransform::scale(side, 1));
        return path;
    }

    void paint(juce::Graphics& g) override {
        Box box = getLocalBounds().toFloat();
        draw_logo(g, box.removeFromLeft(46).withSizeKeepingCentre(42, 22), colours::output, 2);
        draw_text(g, "Sincline", box.withTrimmedLeft(8), font_of(21, true), colours::text);
    }

    void resized() override {
        auto row = getLocalBounds().withSizeKeepingCentre(getWidth(), 30).withTrimmedLeft(220);
        const auto place = [&](Component& part, int width, int gap = 4) {
            part.setBounds(row.removeFromLeft(width));
            row.removeFromLeft(gap);
        };
        place(preset_.previous, 30);
        place(preset_.browse, 236);
        place(preset_.next, 30);
        place(save_, 54);
        place(preset_.remove, 50, 24);
        place(side_a_, 30);
        place(side_b_, 30);
        place(copy_, 82, 24);
        place(undo_, 32);
        place(redo_, 32, 24);
        place(tuner_, 64);
        place(settings_, 76);
        bypass_.setBounds(row);
    }

    SlotButtons preset_;
    ActionButton save_, side_a_, side_b_, copy_, undo_, redo_, settings_;
    Switch tuner_, bypass_;
};

}  // namespace sincline::plugin
