// Drawings of the gear in the rig. Each fills the box that it is given.
#pragma once

#include "plugins/juce/look.hpp"

#include <span>

namespace sincline::plugin {

inline void draw_shadow(juce::Graphics& g, Box box, float corner) {
    g.setColour(juce::Colours::black.withAlpha(0.1F));
    for (const float spread : {1.0F, 2.5F, 4.0F, 5.5F})
        g.fillRoundedRectangle(box.expanded(spread).translated(0, 3), corner + spread);
}

inline void draw_metal_disc(juce::Graphics& g, Box disc, bool is_hollow = false) {
    const juce::Colour light{0xFFE4E8EE}, dark{0xFF666E7A};
    g.setGradientFill({is_hollow ? dark : light, disc.getTopLeft(), is_hollow ? light : dark,
                       disc.getBottomRight(), false});
    g.fillEllipse(disc);
}

inline void draw_screws(juce::Graphics& g, Box box, float size = 5) {
    for (const auto corner :
         {box.getTopLeft(), box.getTopRight(), box.getBottomLeft(), box.getBottomRight()}) {
        draw_metal_disc(g, Box{size, size}.withCentre(corner));
        g.setColour(colours::well.withAlpha(0.7F));
        g.drawLine({corner.translated(-size / 3, size / 5), corner.translated(size / 3, -size / 5)},
                   0.8F);
    }
}

/// Woven cloth, over what lies beneath.
inline void draw_cloth(juce::Graphics& g, Box box, juce::Colour thread) {
    const juce::Graphics::ScopedSaveState saved{g};
    g.reduceClipRegion(box.toNearestInt());
    juce::Path weave;
    for (int i = 0; 5.0F * i < box.getWidth() + box.getHeight(); ++i) {
        const float right = box.getX() + 5.0F * i, left = right - box.getHeight();
        weave.addLineSegment({left, box.getY(), right, box.getBottom()}, 0.8F);
        weave.addLineSegment({right, box.getY(), left, box.getBottom()}, 0.8F);
    }
    g.setColour(thread);
    g.fillPath(weave);
    g.setGradientFill(juce::ColourGradient::vertical(juce::Colours::black.withAlpha(0.55F),
                                                     juce::Colours::transparentBlack,
                                                     box.withHeight(18)));
    g.fillRect(box);
}

inline void draw_logo(juce::Graphics& g, Box box, juce::Colour colour, float width) {
    juce::Path sinc;
    for (int i = -48; i <= 48; ++i) {
        const float t = i / 4.0F + 1e-4F;
        const auto point = box.getRelativePoint(0.5F + i / 96.0F, 0.8F - 0.8F * std::sin(t) / t);
        i == -48 ? sinc.startNewSubPath(point) : sinc.lineTo(point);
    }
    draw_stroke(g, sinc, colour, width);
}

inline void draw_footswitch(juce::Graphics& g, Box box, bool on, bool pressed, bool has_focus) {
    draw_lamp(g, box.removeFromTop(26).getCentre(), 4.5F, juce::Colour{0xFFFF5A4D}, on);
    const auto centre = box.getCentre();
    juce::Path nut;
    nut.addPolygon(centre, 6, 22, 0.3F);
    g.setColour(juce::Colours::black.withAlpha(0.35F));
    g.fillPath(nut, juce::AffineTransform::translation(0, 2));
    g.setGradientFill(
        juce::ColourGradient::vertical(juce::Colour{0xFFB9C0CA}, juce::Colour{0xFF4A515C}, box));
    g.fillPath(nut);
    if (has_focus) draw_stroke(g, nut, colours::text, 1.5F);
    draw_metal_disc(g, Box{32, 32}.withCentre(centre), true);
    draw_metal_disc(g, Box{25, 25}.withCentre(centre), pressed);
}

inline void draw_stompbox(juce::Graphics& g, Box box, bool is_live) {
    const juce::Colour paint = is_live ? juce::Colour{0xFF1F7452} : juce::Colour{0xFF2B3A39};
    g.setGradientFill(juce::ColourGradient::vertical(
        juce::Colour{0xFFC5CBD4}, juce::Colour{0xFF4A515C}, box.withSizeKeepingCentre(1, 20)));
    g.fillRoundedRectangle(box.withSizeKeepingCentre(box.getWidth() + 12, 20), 3);
    draw_shadow(g, box, 12);
    draw_raised(g, box, paint, 12);
    draw_screws(g, box.reduced(10));
    const Box tread = box.withTop(box.getCentreY() + 14).reduced(17, 0).withTrimmedBottom(17);
    draw_panel(g, tread, paint.darker(0.9F), paint.darker(1.4F), 7);
}

[[nodiscard]] inline Box faceplate_of(Box head) {
    return head.reduced(9).removeFromBottom(102);
}

inline void draw_amp_head(juce::Graphics& g, Box box, bool is_live) {
    const juce::Colour gold = is_live ? juce::Colour{0xFFD9AE62} : juce::Colour{0xFF7C7566};
    const juce::Colour tolex{0xFF1B1A1B};
    const Box handle = box.removeFromTop(11).withSizeKeepingCentre(96, 11);
    juce::Path strap;
    strap.startNewSubPath(handle.getBottomLeft());
    strap.cubicTo(handle.getTopLeft().translated(14, -1), handle.getTopRight().translated(-14, -1),
                  handle.getBottomRight());
    draw_stroke(g, strap, tolex.brighter(0.22F), 5);
    g.setColour(gold);
    for (const float x : {handle.getX(), handle.getRight()})
        g.fillRoundedRectangle(x - 9, handle.getBottom() - 4, 18, 6, 2);
    draw_shadow(g, box, 10);
    draw_raised(g, box, tolex.brighter(0.05F), 10);

    const Box faceplate = faceplate_of(box),
              grille = box.reduced(9).withBottom(faceplate.getY() - 6);
    g.setColour(juce::Colour{0xFF0E0D0C});
    g.fillRoundedRectangle(grille, 4);
    for (int valve = 0; is_live && valve < 4; ++valve) {
        const auto glow = grille.getRelativePoint(0.2F + 0.2F * valve, 1.0F);
        g.setGradientFill({juce::Colour{0xB0FF7A1A}, glow, juce::Colour{0x00FF5A00},
                           glow.translated(0, -46), true});
        g.fillRect(grille);
    }
    draw_cloth(g, grille, gold.withAlpha(0.16F));
    g.setColour(gold);
    g.drawRoundedRectangle(grille, 4, 1.2F);
    const Box badge = grille.withSizeKeepingCentre(78, 34);
    draw_panel(g, badge, tolex.darker(0.5F), gold, 5);
    draw_logo(g, badge.reduced(11, 7), gold, 1.8F);

    draw_raised(g, faceplate, is_live ? juce::Colour{0xFF3A2F20} : juce::Colour{0xFF29292B}, 4);
    g.setColour(gold.withAlpha(0.55F));
    g.drawRoundedRectangle(faceplate, 4, 1);
    draw_screws(g, faceplate.reduced(6), 4);
}

inline void draw_cabinet(juce::Graphics& g, Box box, bool is_live) {
    const juce::Colour trim = is_live ? colours::cabinet : colours::quiet.darker(0.6F);
    draw_shadow(g, box, 6);
    draw_raised(g, box, juce::Colour{0xFF252223}, 6);
    box.reduce(5, 5);
    g.setColour(juce::Colour{0xFF0E0D0C});
    g.fillRect(box);
    const float size = std::min(box.getWidth(), box.getHeight()) - 6;
    const Box speaker = box.withSizeKeepingCentre(size, size);
    const juce::Colour paper = trim.withMultipliedSaturation(0.6F).darker(is_live ? 1.3F : 1.0F);
    g.setGradientFill(
        {paper.darker(2), speaker.getCentre(), paper, speaker.getRelativePoint(1.0F, 0.5F), true});
    g.fillEllipse(speaker);
    for (const float ring : {0.0F, 0.07F, 0.13F}) {
        g.setColour(ring == 0 ? trim.darker(0.4F) : colours::well.withAlpha(0.5F));
        g.drawEllipse(speaker.reduced(ring * size), 1.2F);
    }
    g.setGradientFill(juce::ColourGradient::vertical(paper.brighter(0.5F), paper.darker(1),
                                                     speaker.reduced(0.35F * size)));
    g.fillEllipse(speaker.reduced(0.35F * size));
    draw_cloth(g, box, trim.withAlpha(0.07F));
    g.setColour(trim.withAlpha(0.7F));
    g.drawRoundedRectangle(box, 2, 1);
}

/// `decay` is its level over time, from 0 to 1.
inline void draw_room(juce::Graphics& g, Box box, std::span<const float> decay, bool is_live) {
    const juce::Colour colour = is_live ? colours::room : colours::quiet.darker(0.5F);
    draw_panel(g, box, colours::well, colours::control, 6);
    Box hall = box.reduced(12, 10);
    const Box plot = hall.removeFromBottom(decay.empty() ? 0 : 44);
    hall.removeFromBottom(decay.empty() ? 0 : 6);
    for (int depth = 5; depth >= 0; --depth) {
        const float scale = std::pow(0.74F, static_cast<float>(depth));
        const Box arch =
            hall.withSizeKeepingCentre(hall.getWidth() * scale, hall.getHeight() * scale)
                .translated(0, hall.getHeight() * 0.25F * (1 - scale));
        const float radius = arch.getWidth() / 2;
        juce::Path path;
        path.startNewSubPath(arch.getBottomLeft());
        path.addCentredArc(arch.getCentreX(), arch.getY() + radius, radius, radius, 0,
                           -juce::MathConstants<float>::halfPi, juce::MathConstants<float>::halfPi);
        path.lineTo(arch.getBottomRight());
        path.closeSubPath();
        g.setColour(colour.withAlpha(0.035F + 0.03F * depth));
        g.fillPath(path);
        draw_stroke(g, path, colour.withAlpha(0.3F + 0.1F * depth), 1);
    }
    g.setGradientFill(juce::ColourGradient::horizontal(colour, colour.withAlpha(0.35F), plot));
    const float step = plot.getWidth() / std::max<std::size_t>(decay.size(), 1);
    for (std::size_t i = 0; i < decay.size(); ++i) {
        const float height = std::max(1.0F, decay[i] * plot.getHeight());
        g.fillRect(plot.getX() + i * step, plot.getCentreY() - height / 2, 0.6F * step, height);
    }
}

/// A note above the noise, and the gate's outline around it.
inline void draw_gate(juce::Graphics& g, Box box, bool is_live) {
    const juce::Colour colour = is_live ? colours::input : colours::quiet.darker(0.5F);
    draw_panel(g, box, colours::well, colours::control, 6);
    box = box.reduced(7, 0).withSizeKeepingCentre(box.getWidth() - 14, 0.6F * box.getHeight());
    juce::Path note;
    note.startNewSubPath(box.getRelativePoint(0.0F, 0.5F));
    for (int i = 1; i <= 160; ++i) {
        const float x = i / 160.0F, since = x - 0.2F;
        const float hiss = is_live ? 0 : 0.05F * std::sin(2.1F * i * i);
        const float swing =
            since < 0 || x > 0.8F ? 0 : std::exp(-3.5F * since) * std::sin(68 * since);
        note.lineTo(box.getRelativePoint(x, 0.5F + hiss - 0.45F * swing));
    }
    draw_stroke(g, note, colour, 1.1F);
    juce::Path outline = lines({{0, 1, 0.15F, 1, 0.18F, 0, 0.66F, 0, 0.86F, 1, 1, 1}});
    outline.applyTransform(juce::AffineTransform::scale(box.getWidth(), box.getHeight() + 12)
                               .translated(box.getX(), box.getY() - 6));
    draw_stroke(g, outline, colour.withAlpha(0.45F), 1.2F);
}

}  // namespace sincline::plugin
