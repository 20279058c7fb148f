#include "report/page.h"

#include "base/files.h"
#include "coverset/report.h"

namespace coverset::report {
namespace {

constexpr std::string_view style = R"(
*{box-sizing:border-box;print-color-adjust:exact;-webkit-print-color-adjust:exact}
body{font:15px/1.45 system-ui,sans-serif;color:#1a1a1a;background:#fff;max-width:62rem;margin:0 auto;padding:1.2rem 1rem;overflow-wrap:anywhere}
h1{font-size:1rem;color:#555;margin:.9rem 0 0}
h2{font-size:1.2rem;margin:2rem 0 .4rem;padding-top:.6rem;border-top:1px solid #ccc;break-after:avoid}
h3{font-size:1rem;margin:0}
p{margin:.5rem 0}
.verdict{font-size:1.2rem;margin:0;padding:.8rem 1rem;border-left:.45rem solid #0072b2;background:#e8f2f8}
.unknown{border-color:#777;background:#f2f2f2}
.alarm,.warning{border-color:#d55e00;background:#fdeee2}
.warning{padding:.5rem .8rem;border-left:.3rem solid #d55e00}
.facts{display:flex;flex-wrap:wrap;gap:.5rem 2.2rem;margin:.7rem 0}
.facts b{display:block;font-size:1.5rem}
.facts span,figcaption p,footer,.legend,.axis{color:#555;font-size:.87rem}
figure{margin:1rem 0;min-width:0}
figcaption{break-after:avoid}
figcaption p{margin:.1rem 0 .4rem}
.columns{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(20rem,100%),1fr));gap:0 2rem}
.columns figure,.row,tr,.example{break-inside:avoid}
svg{display:block;overflow:visible}
svg text{font-size:12px;fill:#444}
.plot{width:100%;height:auto;max-width:32rem}
.row{display:grid;grid-template-columns:minmax(5rem,22%) 1fr 11.5rem;gap:0 .9rem;align-items:center;font-size:.87rem}
.row>span{unicode-bidi:isolate;line-height:1.2;text-align:right}
.row>span:last-child{text-align:left;font-variant-numeric:tabular-nums}
.row svg{width:100%;height:20px}
.row .short{color:#a34700;font-weight:700}
.legend{display:flex;flex-wrap:wrap;gap:.1rem 1rem;margin:.4rem 0}
.legend svg{display:inline;width:12px;height:12px;margin-right:.35rem;vertical-align:-1px}
.scroll{overflow-x:auto}
table{border-collapse:collapse;font-size:.87rem;font-variant-numeric:tabular-nums;overflow-wrap:normal}
th,td{padding:.15rem .55rem;text-align:right;white-space:nowrap}
th{border-bottom:1px solid #999}
.text{text-align:left}
.rates{margin:.4rem 0}
.rates th{white-space:normal;vertical-align:bottom;max-width:7.5rem}
.rates td{vertical-align:top;border-bottom:1px solid #e4e4e4}
.rates .text{white-space:normal;overflow-wrap:anywhere;min-width:4.6rem;unicode-bidi:isolate}
.rates small{display:block;color:#555;font-size:.88em}
.card{margin-top:2.5rem;padding-top:.6rem;border-top:3px double #999;break-before:page}
.card h1{font-size:1.3rem;color:inherit}
pre{white-space:pre-wrap;font-size:.85rem;background:#f2f2f2;padding:.5rem}
.heat td,.heat th{padding:.15rem .2rem;min-width:1.8rem;text-align:center;border:1px solid #fff}
.heat .text{text-align:left;white-space:normal;overflow-wrap:anywhere;min-width:5rem;padding-right:.6rem}
.examples{display:grid;grid-template-columns:repeat(auto-fill,minmax(8.5rem,1fr));gap:.8rem;font-size:.8rem}
.example img{display:block;width:100%;aspect-ratio:1;object-fit:contain;background:#f2f2f2}
.case{display:grid;grid-template-columns:9rem 1fr;gap:1rem;padding:.7rem 0;border-top:1px solid #e4e4e4;font-size:.8rem;break-inside:avoid}
.like{display:flex;flex-wrap:wrap;gap:.5rem 1.2rem;align-content:start}
.like ul{display:flex;flex-wrap:wrap;gap:.3rem;margin:0;padding:0;list-style:none}
.like li{width:5rem;font-size:.7rem;line-height:1.2;color:#555}
.picture{aspect-ratio:1;background:#f2f2f2 center/contain no-repeat}
.front{margin-bottom:2.5rem;padding-bottom:1rem;border-bottom:3px double #999;break-after:page}
.front h1{font-size:1.3rem;color:inherit;margin:0}
.front h2{font-size:1rem;margin:.8rem 0 .1rem;padding:0;border:0}
.front p,.front ul{margin:.25rem 0}
.front ul{padding-left:1.1rem}
.front .lead{font-size:1.2rem;margin:.6rem 0;padding:.7rem 1rem;background:#e8f2f8}
.front .aside{color:#555;font-size:.87rem}
.front .whole{width:100%;height:22px}
.front figure{margin:.8rem 0 0}
footer{margin-top:2rem;padding-top:.6rem;border-top:1px solid #ccc}
@media screen and (max-width:36rem){
.row{grid-template-columns:1fr auto;margin-bottom:.45rem}
.row>span:first-child{text-align:left}
.row svg{grid-area:2/1/3/3;width:calc(100% - 2rem);margin:0 1rem}
.case{grid-template-columns:1fr}.case>div>.picture{width:9rem}
.rates{font-size:.68rem}.rates th,.rates td{padding:.15rem .17rem}
.verdict{font-size:1.05rem}}
@page{margin:15mm}
@media print{body{font-size:10pt;padding:0}figure{break-inside:avoid}
.row{grid-template-columns:26% 1fr 9.5rem;font-size:8.5pt}.scroll{overflow:visible}th,td{padding:.1rem .3rem;font-size:8pt}
.front{font-size:9pt;line-height:1.3;margin:0;padding:0;border:0}.front h2,.front h3{font-size:10pt}.front .lead{font-size:11pt}
.front td small{display:inline;margin-left:.4em}.front th{white-space:nowrap}
.front .aside,.front figcaption p,.front .legend{font-size:8pt}.front .columns{grid-template-columns:1fr 1fr;gap:0 1.2rem}}
)";

}  // namespace

std::string page(std::string_view title, Verdict verdict, std::string_view sentence,
                 const Markup& body, const Markup& front) {
  constexpr auto classes = std::to_array<std::string_view>({"agrees", "unknown", "alarm"});
  return markup(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>{0}</title><link rel="icon" href="data:,"><style>{1}</style></head>
<body>{5}<p class="verdict {2}">{3}</p>
<h1>{0}</h1>
{4}
<footer>Made by coverset, which is research software, not a medical device. The guarantee is not for any one
patient: a one-label set can be wrong.</footer>
</body></html>
)",
                title, Markup{std::string(style)}, classes.at(static_cast<std::size_t>(verdict)),
                sentence, body, front)
      .text;
}

Markup paragraph(std::string_view text) { return markup("<p>{}</p>\n", text); }

Markup warning(std::string_view text) {
  return markup("<p class=\"warning\"><b>Warning:</b> {}</p>\n", text);
}

Markup section(std::string_view heading, const Markup& content) {
  return content.text.empty() ? content : markup("<h2>{}</h2>\n{}", heading, content);
}

Markup figure(std::string_view heading, std::string_view caption, const Markup& content) {
  if (content.text.empty()) return content;
  return markup("<figure><figcaption><h3>{}</h3><p>{}</p></figcaption>\n{}</figure>\n", heading,
                caption, content);
}

Markup columns(const Markup& figures) {
  return figures.text.empty() ? figures : markup("<div class=\"columns\">{}</div>\n", figures);
}

Markup facts(std::span<const Fact> items) {
  Markup all;
  for (const auto& [value, meaning] : items)
    all += markup("<div><b>{}</b><span>{}</span></div>", value, meaning);
  return markup("<div class=\"facts\">{}</div>\n", all);
}

Markup table(const std::vector<std::vector<std::string>>& rows, std::size_t text_columns) {
  Markup all;
  for (const auto& row : rows) {
    Markup cells;
    for (std::size_t c = 0; c < row.size(); ++c) {
      cells += markup("<{0}{1}>{2}</{0}>", &row == rows.data() ? "th" : "td",
                      Markup{c < text_columns ? " class=\"text\"" : ""}, short_name(row[c]));
    }
    all += markup("<tr>{}</tr>\n", cells);
  }
  return markup("<div class=\"scroll\"><table>{}</table></div>\n", all);
}

Markup list(std::span<const std::string> items) {
  Markup all;
  for (const std::string& item : items) all += markup("<li>{}</li>", item);
  return markup("<ul>{}</ul>\n", all);
}

Markup legend(std::span<const Key> keys) {
  Markup all;
  for (const auto& [name, colour] : keys)
    all += markup(R"(<span><svg><rect width="12" height="12" fill="{}"/></svg>{}</span>)", colour,
                  short_name(name));
  return markup("<div class=\"legend\">{}</div>\n", all);
}

}  // namespace coverset::report

void coverset::write_report(const std::string& html, const std::filesystem::path& path) {
  Spool content(path);
  content.append(html);
  replace_file(path, Output::report, content);
}
