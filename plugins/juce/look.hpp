// The editor's colours and type, and how it draws JUCE's controls. It has no bitmaps, so it is
// sharp at any scale.
#pragma once

#include <juce_gui_basics/juce_gui_basics.h>

namespace sincline::plugin {

using Box = juce::Rectangle<float>;

namespace colours {
inline const juce::Colour window{0xFF101318};
inline const juce::Colour panel{0xFF1A1F27};
inline const juce::Colour well{0xFF0A0C10};
inline const juce::Colour control{0xFF272E39};
inline const juce::Colour edge{0xFF343D4B};
inline const juce::Colour text{0xFFE9EDF3};
inline const juce::Colour quiet{0xFF939EAF};
inline const juce::Colour output{0xFFFFB454};
inline const juce::Colour input{0xFF5AB4E6};
inline const juce::Colour good{0xFF5FD39A};
inline const juce::Colour pedal{0xFF6FD6A0};
inline const juce::Colour cabinet{0xFFF0906A};
inline const juce::Colour room{0xFFB39DFF};
inline const juce::Colour alarm{0xFFFF7A70};
}  // namespace colours

/// The first of these that the system has, or its own sans-serif.
[[nodiscard]] inline juce::Font font_of(float points, bool bold = false) {
    static const juce::String family = [] {
        const juce::StringArray present = juce::Font::findAllTypefaceNames();
        for (const char* name : {"Inter", "Helvetica Neue", "Noto Sans", "Ubuntu", "Open Sans"}) {
            if (present.contains(name)) return juce::String{name};
        }
        return juce::Font::getDefaultSansSerifFontName();
    }();
    const int style = bold ? juce::Font::bold : juce::Font::plain;
#if JUCE_MAJOR_VERSION >= 8
    return juce::FontOptions{family, 1.2F * points, style};
#else
    return {family, 1.2F * points, style};
#endif
}

inline void draw_text(juce::Graphics& g, const juce::String& text, Box box, const juce::Font& font,
                      juce::Colour colour, juce::Justification side = juce::Justification::left) {
    g.setFont(font);
    g.setColour(colour);
    g.drawText(text, box, side.getFlags() | juce::Justification::verticallyCentred);
}

inline void draw_caption(juce::Graphics& g, const juce::String& text, Box box,
                         juce::Justification side = juce::Justification::left,
                         juce::Colour colour = colours::quiet) {
    draw_text(g, text.toUpperCase(), box, font_of(10.5F, true).withExtraKerningFactor(0.06F),
              colour, side);
}

inline void draw_panel(juce::Graphics& g, Box box, juce::Colour fill, juce::Colour edge,
                       float corner = 8) {
    g.setColour(fill);
    g.fillRoundedRectangle(box, corner);
    g.setColour(edge);
    g.drawRoundedRectangle(box.reduced(0.5F), corner, 1);
}

/// Lit from above.
inline void draw_raised(juce::Graphics& g, Box box, juce::Colour fill, float corner = 8) {
    g.setGradientFill(juce::ColourGradient::vertical(fill.brighter(0.06F), fill.darker(0.2F), box));
    g.fillRoundedRectangle(box, corner);
    g.setGradientFill(
        juce::ColourGradient::vertical(fill.brighter(0.25F), fill.brighter(0.04F), box));
    g.drawRoundedRectangle(box.reduced(0.5F), corner, 1);
}

inline void draw_lamp(juce::Graphics& g, juce::Point<float> centre, float radius,
                      juce::Colour colour, bool lit) {
    const Box bulb = Box{2 * radius, 2 * radius}.withCentre(centre);
    if (lit) {
        g.setGradientFill({colour.withAlpha(0.6F), centre, colour.withAlpha(0.0F),
                           centre.translated(2.6F * radius, 0), true});
        g.fillEllipse(bulb.expanded(1.6F * radius));
    }
    g.setColour(lit ? colour : colour.withMultipliedSaturation(0.5F).withBrightness(0.25F));
    g.fillEllipse(bulb);
    g.setColour(juce::Colours::white.withAlpha(lit ? 0.7F : 0.15F));
    g.fillEllipse(bulb.reduced(0.6F * radius).translated(-0.2F * radius, -0.25F * radius));
}

inline void draw_stroke(juce::Graphics& g, const juce::Path& path, juce::Colour colour,
                        float width) {
    g.setColour(colour);
    g.strokePath(path, {width, juce::PathStrokeType::curved, juce::PathStrokeType::rounded});
}

/// An arrowhead at `centre`, turned clockwise from pointing up.
[[nodiscard]] inline juce::Path chevron(juce::Point<float> centre, float quarter_turns) {
    juce::Path path;
    path.startNewSubPath(-4.5F, 2.25F);
    path.lineTo(0, -2.25F);
    path.lineTo(4.5F, 2.25F);
    path.applyTransform(
        juce::AffineTransform::rotation(quarter_turns * juce::MathConstants<float>::halfPi)
            .translated(centre));
    return path;
}

/// From each point to the next, in pairs of x and y.
[[nodiscard]] inline juce::Path lines(std::initializer_list<std::vector<float>> strokes) {
    juce::Path path;
    for (const std::vector<float>& points : strokes) {
        path.startNewSubPath(points[0], points[1]);
        for (std::size_t i = 2; i < points.size(); i += 2) path.lineTo(points[i], points[i + 1]);
    }
    return path;
}

/// The colour of a part of the rig, which its controls take from it.
inline constexpr int accent_id = 0x5C1001;

[[nodiscard]] inline juce::Colour accent_of(const juce::Component& component) {
    return component.findColour(accent_id, true);
}

class Look final : public juce::LookAndFeel_V4 {
public:
    Look()
        : LookAndFeel_V4{{colours::window, colours::control, colours::panel, colours::edge,
                          colours::text, colours::output, colours::text, colours::edge,
                          colours::text}} {
        setColour(juce::Slider::textBoxOutlineColourId, juce::Colours::transparentBlack);
        setColour(accent_id, colours::output);
        setColour(juce::TextButton::textColourOnId, colours::well);
        setColour(juce::TextEditor::backgroundColourId, colours::well);
        setColour(juce::TextEditor::highlightColourId, colours::edge);
        setColour(juce::ListBox::backgroundColourId, juce::Colours::transparentBlack);
        setColour(juce::ScrollBar::thumbColourId, colours::edge);
        setColour(juce::TooltipWindow::backgroundColourId, colours::control);
    }

    juce::Font getLabelFont(juce::Label&) override { return font_of(13); }
    juce::Font getComboBoxFont(juce::ComboBox&) override { return font_of(13); }
    juce::Font getPopupMenuFont() override { return font_of(13); }
    juce::Font getTextButtonFont(juce::TextButton&, int) override { return font_of(12.5F); }

    void drawButtonBackground(juce::Graphics& g, juce::Button& button, const juce::Colour&,
                              bool hovered, bool pressed) override {
        draw_control(g, button,
                     pressed   ? 0.25F
                     : hovered ? 0.12F
                               : 0,
                     button.getToggleState() ? accent_of(button) : colours::control);
    }

    void drawComboBox(juce::Graphics& g, int width, int height, bool, int, int, int, int,
                      juce::ComboBox& list) override {
        draw_control(g, list, list.isMouseOver(true) ? 0.12F : 0);
        draw_stroke(g, chevron({width - 15.0F, height / 2.0F}, 2), colours::quiet, 1.5F);
    }

    void positionComboBoxText(juce::ComboBox& list, juce::Label& label) override {
        label.setBounds(list.getLocalBounds().withTrimmedLeft(5).withTrimmedRight(24));
    }

    void drawCornerResizer(juce::Graphics& g, int width, int height, bool hovered, bool) override {
        g.setColour(hovered ? colours::text : colours::quiet.withAlpha(0.5F));
        for (const float size : {7.0F, 12.0F}) {
            g.drawLine(width - size, height - 3.0F, width - 3.0F, height - size);
        }
    }

    void drawToggleButton(juce::Graphics& g, juce::ToggleButton& button, bool hovered,
                          bool) override {
        const bool on = button.getToggleState();
        const float alpha = button.isEnabled() ? 1 : 0.35F;
        const Box track = button.getLocalBounds().toFloat().withSizeKeepingCentre(36, 20);
        const juce::Colour fill = on ? accent_of(button) : colours::control;
        draw_panel(g, track, fill.brighter(hovered ? 0.12F : 0).withAlpha(alpha), edge_of(button),
                   10);
        g.setColour((on ? colours::well : colours::quiet).withAlpha(alpha));
        g.fillEllipse(track.getX() + (on ? 20 : 4), track.getY() + 4, 12, 12);
    }

    void drawRotarySlider(juce::Graphics& g, int x, int y, int width, int height, float share,
                          float first, float last, juce::Slider& knob) override {
        const juce::Point<float> centre{x + width / 2.0F, y + height / 2.0F + 2};
        const float radius = std::min(width, height) / 2.0F - 2;
        const float alpha = knob.isEnabled() ? 1 : 0.3F;
        const auto arc = [&](float from, float to, juce::Colour colour) {
            juce::Path path;
            path.addCentredArc(centre.x, centre.y, radius, radius, 0, from, to, true);
            draw_stroke(g, path, colour, 3.5F);
        };
        const float angle = std::lerp(first, last, share);
        const float zero = knob.getMinimum() == -knob.getMaximum() ? (first + last) / 2 : first;
        arc(first, last, colours::well);
        arc(std::min(zero, angle) - 0.01F, std::max(zero, angle) + 0.01F,
            accent_of(knob).withAlpha(alpha));

        const Box cap = Box{2 * radius - 13, 2 * radius - 13}.withCentre(centre);
        g.setColour(juce::Colours::black.withAlpha(0.35F));
        g.fillEllipse(cap.expanded(1).translated(0, 2));
        g.setGradientFill(juce::ColourGradient::vertical(colours::edge.brighter(0.3F),
                                                         colours::control.darker(0.5F), cap));
        g.fillEllipse(cap);
        g.setGradientFill(juce::ColourGradient::vertical(colours::control.darker(0.1F),
                                                         colours::edge.brighter(0.05F), cap));
        g.fillEllipse(cap.reduced(0.14F * cap.getWidth()));
        g.setColour(edge_of(knob));
        g.drawEllipse(cap, 1);
        juce::Path pointer;
        pointer.startNewSubPath(centre.getPointOnCircumference(0.25F * radius, angle));
        pointer.lineTo(centre.getPointOnCircumference(radius - 11, angle));
        draw_stroke(g, pointer, colours::text.withAlpha(alpha), 2.5F);
    }

private:
    static juce::Colour edge_of(const juce::Component& control) {
        return control.hasKeyboardFocus(true) ? colours::text : colours::edge;
    }

    static void draw_control(juce::Graphics& g, const juce::Component& control, float light,
                             juce::Colour fill = colours::control) {
        const float alpha = control.isEnabled() ? 1 : 0.4F;
        draw_panel(g, control.getLocalBounds().toFloat(), fill.brighter(light).withAlpha(alpha),
                   edge_of(control).withAlpha(alpha), 6);
    }
};

}  // namespace sincline::plugin
