// The second panel: what is set once, and then left alone.
#pragma once

#include "plugins/juce/controls.hpp"

namespace sincline::plugin {

class SettingsView final : public Group {
public:
    explicit SettingsView(PluginProcessor& processor)
        : calibrate_{processor, Id::calibrate, Switch::Style::key},
          normalize_response_{processor, Id::normalize_response, Switch::Style::key, "Normalize"},
          interface_level_{processor, Id::interface_level},
          model_size_{processor, Id::model_size},
          rate_{processor, Id::rate},
          quality_{processor, Id::quality},
          phase_{processor, Id::phase},
          backend_{processor, Id::backend} {
        add({&calibrate_, &interface_level_, &model_size_, &normalize_response_, &rate_, &quality_,
             &phase_, &backend_});
        setTitle("Settings panel");
    }

    void update(const Status& status, double seconds) override {
        Group::update(status, seconds);
        bool has_sizes = false, has_levels = false;
        for (const Slot slot : model_slots) {
            const auto& model = status.sound.files.model(slot);
            has_sizes |= model && !model->amp.info().size_steps.empty();
            has_levels |= model && model->amp.info().input_level_dbu;
        }
        model_size_.setEnabled(has_sizes);
        const auto rate_of = [](std::int64_t hz) { return kilohertz(static_cast<double>(hz)); };
        const std::array<std::string, 4> notes{
            has_levels ? "A model here gives its input level." : "No model here gives its levels.",
            has_sizes ? "Smaller takes less work." : "No model here has sizes.",
            "Keeps their level even.",
            status.prepared ? "The host runs at " + rate_of(status.host_rate) +
                                  ", and the rig at " + rate_of(status.rate) + "."
                            : ""};
        if (std::exchange(notes_, notes) != notes) repaint();
    }

private:
    void paint(juce::Graphics& g) override {
        constexpr std::array names{"Calibration", "Models", "Cabinets", "Converter"};
        for (std::size_t i = 0; i < names.size(); ++i) {
            Box box = panels_[i].toFloat();
            draw_raised(g, box, colours::panel);
            box.reduce(14, 4);
            draw_caption(g, names[i], box.removeFromTop(30), juce::Justification::left,
                         colours::output);
            draw_text(g, juce_text(notes_[i]), box.removeFromBottom(28), font_of(11.5F),
                      colours::quiet);
        }
    }

    void resized() override {
        auto row = getLocalBounds();
        constexpr std::array widths{262, 190, 180};
        for (std::size_t i = 0; i < widths.size(); ++i) {
            panels_[i] = row.removeFromLeft(widths[i]);
            row.removeFromLeft(14);
        }
        panels_.back() = row;
        const auto body = [&](int i) { return panels_[i].reduced(14, 34); };
        calibrate_.setBounds(body(0).removeFromLeft(100).withSizeKeepingCentre(100, 30));
        interface_level_.setBounds(body(0).withTrimmedLeft(110));
        model_size_.setBounds(body(1));
        normalize_response_.setBounds(body(2).withSizeKeepingCentre(100, 30));
        share_row(body(3).withSizeKeepingCentre(body(3).getWidth(), 50).translated(0, -10),
                  {&rate_, &quality_, &phase_, &backend_}, 12);
    }

    Switch calibrate_, normalize_response_;
    Knob interface_level_, model_size_;
    List rate_, quality_, phase_, backend_;
    std::array<juce::Rectangle<int>, 4> panels_;
    std::array<std::string, 4> notes_;
};

}  // namespace sincline::plugin
