// The nearest note, and how far off it the input is.
#pragma once

#include "plugins/core/tuner.hpp"
#include "plugins/juce/controls.hpp"

namespace sincline::plugin {

class TunerView final : public Group {
public:
    explicit TunerView(PluginProcessor& processor)
        : tap_{processor.instance().scope().input},
          mute_{processor, Id::tuner_mute, Switch::Style::key, "Mute output"},
          reference_{processor, Id::tuner_reference, "A4"} {
        add({&mute_, &reference_});
        setTitle("Pitch");
        setWantsKeyboardFocus(true);  // so that a screen reader can be asked for it
    }

    void update(const Status& status, double seconds) override {
        Group::update(status, seconds);
        since_reading_ += seconds, since_note_ += seconds;
        if (!isVisible() || since_reading_ < reading_seconds) return;
        since_reading_ = 0;
        const auto rate = static_cast<double>(status.host_rate);
        if (const auto hz = tuner_.pitch_hz(tap_, status.single_input, rate)) {
            hz_ = hz, since_note_ = 0;
        } else if (since_note_ < hold_seconds || !std::exchange(hz_, {})) {
            return;
        }
        note_ = Note::nearest(hz_.value_or(1), status.sound.values[Id::tuner_reference]);
        setDescription(hz_ ? name() + juce::String{note_.octave()} + ", " + offset() : "");
        repaint();
    }

private:
    static constexpr double reading_seconds = 0.06, hold_seconds = 0.6, in_tune_cents = 2;

    [[nodiscard]] juce::String name() const { return juce_text(note_.letter()); }

    [[nodiscard]] juce::String offset() const {
        const double cents = std::round(10 * note_.cents) / 10 + 0.0;
        return (cents > 0 ? "+" : "") + juce::String{cents, 1} + " cents";
    }

    void paint(juce::Graphics& g) override {
        Box box = getLocalBounds().toFloat();
        draw_panel(g, box, colours::well,
                   hasKeyboardFocus(false) ? colours::quiet : colours::control);
        const juce::Colour colour =
            std::abs(note_.cents) <= in_tune_cents ? colours::good : colours::output;
        box.reduce(190, 12);
        const Box scale = box.removeFromBottom(64);
        draw_scale(g, scale, colour);
        constexpr auto centred = juce::Justification::centred;
        if (!hz_) return draw_text(g, "Play one string", box, font_of(18), colours::quiet, centred);
        draw_text(g, name(), box, font_of(52, true), colour, centred);
        const float half = box.getWidth() / 2;
        draw_text(g, juce::String{note_.octave()},
                  box.withTrimmedLeft(half + 22 * name().length()).withTrimmedTop(28), font_of(20),
                  colour);
        draw_text(g, juce::String{*hz_, 2} + " Hz", box.withTrimmedRight(half + 110), font_of(15),
                  colours::quiet, juce::Justification::right);
        draw_text(g, offset(), box.withTrimmedLeft(half + 110), font_of(15), colours::text);
    }

    void draw_scale(juce::Graphics& g, Box box, juce::Colour colour) const {
        const Box labels = box.removeFromBottom(18);
        const auto x_of = [&](double cents) {
            return box.getCentreX() + static_cast<float>(cents) * box.getWidth() / 100;
        };
        for (int cents = -50; cents <= 50; cents += 2) {
            const bool is_named = cents % 10 == 0;
            const bool is_passed = hz_ && cents * (cents - note_.cents) <= 0;
            g.setColour(is_passed ? colour : cents == 0 ? colours::text : colours::edge);
            const float height = cents == 0 ? 40 : is_named ? 26 : 14;
            g.fillRoundedRectangle(Box{3, height}.withCentre({x_of(cents), box.getCentreY()}),
                                   1.5F);
            if (!is_named) continue;
            draw_text(g, (cents > 0 ? "+" : "") + juce::String{cents},
                      labels.withX(x_of(cents) - 20).withWidth(40), font_of(10.5F), colours::quiet,
                      juce::Justification::centred);
        }
        if (hz_) draw_lamp(g, {x_of(note_.cents), box.getCentreY()}, 7, colour, true);
    }

    void resized() override {
        auto box = getLocalBounds().reduced(28, 0);
        mute_.setBounds(box.removeFromLeft(110).withSizeKeepingCentre(110, 30));
        reference_.setBounds(box.removeFromRight(110).withSizeKeepingCentre(110, 96));
    }

    const Tap& tap_;
    Switch mute_;
    Knob reference_;
    Tuner tuner_;
    std::optional<double> hz_;
    Note note_;
    double since_reading_ = 0, since_note_ = 0;
};

}  // namespace sincline::plugin
