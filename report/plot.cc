#include "report/plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "report/text.h"

namespace tunectl {
namespace {

constexpr double kLeft = 90;
constexpr double kRight = 640;
constexpr double kTop = 50;
constexpr double kBottom = 450;
constexpr double kLegend = 660;
/// Okabe and Ito's, which colour-blind readers can tell apart.
constexpr std::array kColours = {"#009e73", "#0072b2", "#d55e00", "#cc79a7"};

std::string escaped(const std::string& text) {
  std::string result;
  for (const char c : text) {
    const bool isMarkup = c == '<' || c == '>' || c == '&';
    result += isMarkup ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return result;
}

/// Logarithmic, over whole decades.
class Axis {
 public:
  Axis(const std::vector<double>& shown, double from, double to)
      : first(static_cast<int>(std::floor(std::log10(std::ranges::min(shown) / 1.5)))),
        last(static_cast<int>(std::ceil(std::log10(std::ranges::max(shown) * 1.5)))),
        from_(from),
        to_(to) {}

  double operator()(double value) const {
    return from_ + (to_ - from_) * (std::log10(value) - first) / (last - first);
  }

  const int first;
  const int last;

 private:
  double from_;
  double to_;
};

class Plot {
 public:
  explicit Plot(const Roofline& roofline)
      : roofline_(roofline),
        operations_(roofline.demands.operations()),
        peak_(operations_ / ceilingsOf(roofline.roof, roofline.demands, {})[0].seconds),
        x_(intensities(), kLeft, kRight),
        y_(rates(), kBottom, kTop) {}

  std::string draw(const std::string& title) {
    text(kLeft, 28, title, R"(font-size="15")");
    drawAxes();
    drawRoof();
    for (const Roofline::Form& form : roofline_.forms) drawForm(form);
    return R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 920 510" width="920" )"
           R"(height="510" font-family="sans-serif" font-size="12">)"
           "\n<rect width=\"920\" height=\"510\" fill=\"white\"/>\n" +
           body_ + "</svg>\n";
  }

 private:
  static const char* colourOf(int cache) { return kColours[cache % kColours.size()]; }

  double rateOf(const Roofline::Form& form) const {
    return operations_ / form.seconds.value_or(roofline_.limitOf(form.order).seconds);
  }

  std::vector<double> intensities() const {
    std::vector<double> shown = {1};
    const auto add = [&](const v1::Demands::Order& order) {
      for (const double bytes : order.bytes()) {
        if (bytes > 0) shown.push_back(operations_ / bytes);
      }
    };
    add(roofline_.demands.least());
    for (const Roofline::Form& form : roofline_.forms) add(form.order);
    for (const double bandwidth : roofline_.roof.bytes_per_second())
      shown.push_back(peak_ / bandwidth);
    return shown;
  }

  std::vector<double> rates() const {
    std::vector<double> shown = {peak_, peak_ / 10};
    for (const Roofline::Form& form : roofline_.forms) shown.push_back(rateOf(form));
    return shown;
  }

  void text(double x, double y, const std::string& words, const std::string& style = "") {
    body_ +=
        fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, style, escaped(words));
  }

  void line(double x1, double y1, double x2, double y2, const std::string& style) {
    body_ += fmt::format("<line x1=\"{:.1f}\" y1=\"{:.1f}\" x2=\"{:.1f}\" y2=\"{:.1f}\" {}/>\n", x1,
                         y1, x2, y2, style);
  }

  void mark(double x, double y, const Roofline::Form& form, const char* colour) {
    body_ += fmt::format(
        "<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"10\" height=\"10\" rx=\"{}\" stroke=\"{}\" "
        "stroke-width=\"2\" fill=\"{}\"/>\n",
        x - 5, y - 5, &form == roofline_.forms.data() ? 5 : 0, colour,
        form.seconds ? colour : "white");
  }

  /// Returns the height of its entry.
  double addToLegend(const std::string& words) {
    legendY_ += 22;
    text(kLegend + 32, legendY_ + 4, words);
    return legendY_;
  }

  void addLineToLegend(const std::string& words, const std::string& style) {
    const double y = addToLegend(words);
    line(kLegend, y, kLegend + 24, y, style);
  }

  void drawAxes() {
    const std::string grid = R"(stroke="#ddd")";
    for (int decade = x_.first; decade <= x_.last; ++decade) {
      const double value = std::pow(10, decade);
      line(x_(value), kTop, x_(value), kBottom, grid);
      text(x_(value), kBottom + 18, fmt::format("{:g}", value), R"(text-anchor="middle")");
    }
    for (int decade = y_.first; decade <= y_.last; ++decade) {
      const double value = std::pow(10, decade);
      line(kLeft, y_(value), kRight, y_(value), grid);
      text(kLeft - 8, y_(value) + 4, fmt::format("{:g}", value / 1e9), R"(text-anchor="end")");
    }
    text((kLeft + kRight) / 2, kBottom + 42, "operations per byte loaded",
         R"(text-anchor="middle")");
    text(-(kTop + kBottom) / 2, 36, "billions of operations per second",
         R"x(text-anchor="middle" transform="rotate(-90)")x");
  }

  void drawRoof() {
    const v1::Roof& roof = roofline_.roof;
    const v1::Demands::Order& least = roofline_.demands.least();
    const std::string flat = R"(stroke="black" stroke-width="2")";
    const std::string dashes = R"( stroke-dasharray="5 4")";
    double firstRidge = kRight;
    addLineToLegend("arithmetic, " + formatQuantity(peak_, "op/s"), flat);
    for (const Ceiling& ceiling : ceilingsOf(roof, roofline_.demands, least)) {
      if (ceiling.kind == Ceiling::Kind::Chain && ceiling.seconds > operations_ / peak_) {
        const double y = y_(operations_ / ceiling.seconds);
        line(kLeft, y, kRight, y, R"(stroke="#777" stroke-width="2")");
        addLineToLegend("the longest dependence chain", R"(stroke="#777" stroke-width="2")");
      }
      if (ceiling.kind != Ceiling::Kind::Memory) continue;
      const int cache = ceiling.cache - 1;
      const double bandwidth = roof.bytes_per_second(cache);
      const std::string stroke = fmt::format(R"(stroke="{}")", colourOf(cache));
      const double start = std::max(std::pow(10, x_.first), std::pow(10, y_.first) / bandwidth);
      line(x_(start), y_(start * bandwidth), x_(peak_ / bandwidth), y_(peak_),
           stroke + R"( stroke-width="2")");
      firstRidge = std::min(firstRidge, x_(peak_ / bandwidth));
      addLineToLegend(describe(ceiling, roof) + ", " + formatQuantity(bandwidth, "B/s"),
                      stroke + R"( stroke-width="2")");
      if (least.bytes(cache) == 0) continue;
      const double highest = x_(operations_ / least.bytes(cache));
      line(highest, kTop, highest, kBottom, stroke + dashes);
    }
    line(firstRidge, y_(peak_), kRight, y_(peak_), flat);
    addLineToLegend("no order lies right of this", R"(stroke="black")" + dashes);
  }

  /// One mark for each cache that it loads into.
  void drawForm(const Roofline::Form& form) {
    const double y = y_(rateOf(form));
    line(kLeft, y, kRight, y, R"(stroke="#999" stroke-dasharray="1 3")");
    for (int cache = 0; cache < form.order.bytes_size(); ++cache) {
      const double bytes = form.order.bytes(cache);
      if (bytes > 0) mark(x_(operations_ / bytes), y, form, colourOf(cache));
    }
    const std::string words =
        fmt::format("{}, {} {}", form.name, form.seconds ? "measured" : "up to",
                    formatQuantity(rateOf(form), "op/s"));
    mark(kLegend + 12, addToLegend(words), form, "black");
  }

  const Roofline& roofline_;
  double operations_;
  double peak_;
  Axis x_;
  Axis y_;
  double legendY_ = kTop - 12;
  std::string body_;
};

}  // namespace

std::string plotOf(const Roofline& roofline, const std::string& title) {
  return Plot(roofline).draw(title);
}

}  // namespace tunectl
