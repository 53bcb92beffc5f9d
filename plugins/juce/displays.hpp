// The spectra, the level meters and the status line.
#pragma once

#include "plugins/juce/look.hpp"
#include "plugins/juce/processor.hpp"

namespace sincline::plugin {

class SpectrumView final : public juce::Component {
public:
    SpectrumView() { setTitle("Input and output spectra"); }

    void update(const Scope& scope, const Status& status, double seconds) {
        const bool was_silent = is_silent();
        const auto rate = static_cast<double>(std::max<std::int64_t>(status.host_rate, 1000));
        input_.update(scope.input, rate, seconds);
        output_.update(scope.output, rate, seconds);
        if (was_silent && is_silent() && rate == rate_ && status.cut_off_hz == cut_off_hz_) return;
        rate_ = rate;
        cut_off_hz_ = status.cut_off_hz;
        repaint();
    }

private:
    static constexpr float top_db = 0, bottom_db = -100;

    [[nodiscard]] bool is_silent() const {
        return std::max(std::ranges::max(input_.decibels()), std::ranges::max(output_.decibels())) <
               bottom_db;
    }

    [[nodiscard]] Box plot() const {
        return getLocalBounds()
            .toFloat()
            .withTrimmedLeft(44)
            .withTrimmedBottom(14)
            .reduced(0, 12)
            .withTrimmedRight(14);
    }

    [[nodiscard]] float x_of(double hz) const {
        return plot().getX() +
               plot().getWidth() * static_cast<float>(Spectrum::place_of(hz, rate_));
    }

    static float y_of(float decibels, Box box) {
        return juce::jmap(decibels, bottom_db, top_db, box.getBottom(), box.getY());
    }

    void paint(juce::Graphics& g) override {
        draw_panel(g, getLocalBounds().toFloat(), colours::well, colours::control);
        draw_grid(g);
        {
            const juce::Graphics::ScopedSaveState saved{g};
            g.reduceClipRegion(plot().toNearestInt());
            draw_curve(g, input_, colours::input, 0.22F, 1.1F);
            draw_curve(g, output_, colours::output, 0.38F, 1.6F);
        }
        if (cut_off_hz_ > Spectrum::lowest_hz) draw_cut_off(g);
        Box key = plot().withHeight(24).withTrimmedLeft(10);
        for (const auto& [name, colour] :
             {std::pair{"Input", colours::input}, std::pair{"Output", colours::output}}) {
            g.setColour(colour);
            g.fillEllipse(key.removeFromLeft(12).withSizeKeepingCentre(7, 7));
            draw_text(g, name, key.removeFromLeft(48).withTrimmedLeft(3), font_of(11),
                      colours::text);
        }
    }

    void draw_grid(juce::Graphics& g) const {
        const Box box = plot();
        const juce::Font font = font_of(10);
        for (int level = 0; level >= bottom_db; level -= 20) {
            const float y = y_of(static_cast<float>(level), box);
            g.setColour(colours::panel);
            g.fillRect(box.withY(y - 0.5F).withHeight(1));
            draw_text(g, level == 0 ? "0 dB" : juce::String{level}, {0, y - 7, box.getX() - 7, 14},
                      font, colours::quiet, juce::Justification::right);
        }
        for (int decade = 10; decade < rate_ / 2; decade *= 10) {
            for (int hz = std::max(decade, 20); hz < 10 * decade && hz < rate_ / 2; hz += decade) {
                const bool named = hz == decade || hz == 2 * decade || hz == 5 * decade;
                g.setColour(colours::panel.withAlpha(named ? 1 : 0.5F));
                g.fillRect(box.withX(x_of(hz) - 0.5F).withWidth(1));
                if (!named) continue;
                const juce::String name =
                    hz < 1000 ? juce::String{hz} : juce::String{hz / 1000} + "k";
                draw_text(g, hz == 20 ? "20 Hz" : name,
                          {x_of(hz) - 20, box.getBottom() + 6, 40, 14}, font, colours::quiet,
                          juce::Justification::centred);
            }
        }
    }

    void draw_curve(juce::Graphics& g, const Spectrum& spectrum, juce::Colour colour, float fill,
                    float width) const {
        const Box box = plot();
        const float below = box.getBottom() + 4, step = box.getWidth() / (Spectrum::points - 1);
        juce::Path curve;
        curve.startNewSubPath(box.getX() - 4, below);
        curve.lineTo(box.getX() - 4, std::min(y_of(spectrum.decibels().front(), box), below));
        for (int p = 0; p < Spectrum::points; ++p) {
            curve.lineTo(box.getX() + p * step, std::min(y_of(spectrum.decibels()[p], box), below));
        }
        curve.lineTo(box.getRight() + 4, curve.getCurrentPosition().y);
        curve.lineTo(box.getRight() + 4, below);
        g.setGradientFill(
            juce::ColourGradient::vertical(colour.withAlpha(fill), colour.withAlpha(0.03F), box));
        g.fillPath(curve);
        g.setColour(colour);
        g.strokePath(curve, {width, juce::PathStrokeType::beveled});
    }

    void draw_cut_off(juce::Graphics& g) const {
        const Box box = plot();
        const float x = x_of(cut_off_hz_);
        g.setColour(colours::text.withAlpha(0.05F));
        g.fillRect(box.withLeft(x));
        g.setColour(colours::text.withAlpha(0.7F));
        const float dashes[] = {4, 3};
        g.drawDashedLine({x, box.getY(), x, box.getBottom()}, dashes, 2, 1);
        draw_text(g, "Cut-off " + juce_text(kilohertz(cut_off_hz_)), {x - 158, box.getY(), 150, 24},
                  font_of(11), colours::text, juce::Justification::right);
    }

    Spectrum input_, output_;
    double rate_ = 48'000;
    double cut_off_hz_ = 0;
};

/// Peaks, with the highest of the last moments held and spelled out.
class Meter final : public juce::Component {
public:
    Meter(const char* name, juce::Colour colour) : colour_{colour} { setTitle(name); }

    void update(Tap& tap, double seconds) {
        const auto before = std::pair{levels_, held_};
        for (int c = 0; c < 2; ++c) {
            const float peak = juce::Decibels::gainToDecibels(tap.take_peak(c), bottom_db);
            levels_[c] = std::max(std::min(peak, 99.0F),
                                  levels_[c] - static_cast<float>(fall_db_a_second * seconds));
        }
        const float highest = std::ranges::max(levels_);
        held_seconds_ += seconds;
        if (highest >= held_ || held_seconds_ > hold_seconds) {
            held_ = highest;
            held_seconds_ = 0;
        }
        if (before != std::pair{levels_, held_}) repaint();
    }

private:
    static constexpr float top_db = 6, bottom_db = -60;
    static constexpr double fall_db_a_second = 24, hold_seconds = 1.5;

    void paint(juce::Graphics& g) override {
        Box box = getLocalBounds().toFloat();
        draw_panel(g, box, colours::well, colours::control);
        box.removeFromTop(12);
        const juce::Colour held_colour = held_ > 0 ? colours::alarm : colours::text;
        draw_text(g, held_ > bottom_db ? (held_ > 0 ? "+" : "") + juce::String{held_, 1} : "dB",
                  box.removeFromBottom(26), font_of(11.5F),
                  held_ > bottom_db ? held_colour : colours::quiet, juce::Justification::centred);

        box = box.withSizeKeepingCentre(22, box.getHeight()).translated(-12, 0);
        const auto y_of = [&](float decibels) {
            return juce::jmap(std::min(decibels, top_db), bottom_db, top_db, box.getBottom(),
                              box.getY());
        };
        for (int c = 0; c < 2; ++c) {
            const Box bar = box.withWidth(10).translated(12.0F * c, 0);
            g.setColour(colours::panel);
            g.fillRect(bar);
            g.setGradientFill(juce::ColourGradient::vertical(colour_, colour_.darker(0.9F), bar));
            g.fillRect(bar.withTop(y_of(levels_[c])));
            g.setColour(colours::alarm);
            if (levels_[c] > 0) g.fillRect(bar.withTop(y_of(levels_[c])).withBottom(y_of(0)));
        }
        for (int level = 0; level > bottom_db; level -= 12) {
            g.setColour(level == 0 ? colours::quiet : colours::edge);
            g.fillRect(box.getRight() + 2, y_of(static_cast<float>(level)) - 0.5F, 4.0F, 1.0F);
            draw_text(g, juce::String{level},
                      {box.getRight() + 4, y_of(static_cast<float>(level)) - 7, 24, 14},
                      font_of(10), colours::quiet, juce::Justification::right);
        }
        g.setColour(held_colour);
        if (held_ > bottom_db) g.fillRect(box.withY(y_of(held_) - 1).withHeight(1.5F));
    }

    juce::Colour colour_;
    std::array<float, 2> levels_{bottom_db, bottom_db};
    float held_ = bottom_db;
    double held_seconds_ = 0;
};

class StatusBar final : public juce::Component, public juce::SettableTooltipClient {
public:
    StatusBar() { setTitle("Status"); }

    void show(const Status& status) {
        const juce::String line = juce_text(status_line(status));
        const juce::String trouble = juce_text(status.trouble);
        if (line == line_ && trouble == trouble_) return;
        if (trouble != trouble_ && trouble.isNotEmpty()) {
            juce::AccessibilityHandler::postAnnouncement(
                trouble, juce::AccessibilityHandler::AnnouncementPriority::medium);
        }
        line_ = line;
        trouble_ = trouble;
        lamp_ = trouble.isNotEmpty() || status.lost_blocks > 0 ? colours::alarm
                : status.prepared                              ? colours::good
                                                               : colours::quiet;
        setTooltip(trouble);
        setDescription(line + "\n" + trouble);
        repaint();
    }

private:
    void paint(juce::Graphics& g) override {
        Box box = getLocalBounds().toFloat();
        g.setColour(lamp_);
        g.fillEllipse(box.removeFromLeft(18).withSizeKeepingCentre(7, 7));
        const juce::Font font = font_of(12);
        juce::GlyphArrangement glyphs;
        glyphs.addLineOfText(font, line_, 0, 0);
        const float width = glyphs.getBoundingBox(0, -1, true).getWidth();
        draw_text(g, line_, box.removeFromLeft(width + 20), font, colours::quiet);
        g.setColour(colours::alarm);
        g.drawFittedText(trouble_, box.toNearestInt(), juce::Justification::centredRight, 2, 1);
    }

    juce::String line_, trouble_;
    juce::Colour lamp_;
};

}  // namespace sincline::plugin
