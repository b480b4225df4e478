/* The page's style sheet. Colours c0 to c5 are Okabe and Ito's, which colour-blind readers can tell
 * apart; lines also differ by their dashes, for print without colour. */
#include "report/page.h"

static const char *const rules[] = {
    /* Text. */
    "*{box-sizing:border-box;print-color-adjust:exact;-webkit-print-color-adjust:exact}",
    "body{margin:0;background:#f5f6f8;color:#1c2430;overflow-wrap:anywhere;"
    "font:15px/1.5 system-ui,'Segoe UI',Roboto,Helvetica,Arial,sans-serif}",
    "main{max-width:1080px;margin:auto;padding:28px 20px}",
    "h1{font-size:28px;line-height:1.2;margin:0}",
    "h2{font-size:20px;line-height:1.3;margin:32px 0 8px;break-after:avoid}",
    "h2.part{font-size:24px;margin-top:44px;padding-top:24px;border-top:2px solid #98a1ae}",
    "h3{font-size:15px;margin:0 0 6px}",
    "p{margin:6px 0 12px}",
    "header p,.note,figcaption,footer,dt,th,small{color:#556070}",
    ".note{font-size:14px;break-after:avoid}",
    "figcaption,footer{font-size:13px;margin-top:10px}",
    "footer{margin-top:32px}",
    "pre,code{font:13px/1.5 ui-monospace,Menlo,Consolas,monospace}",
    "pre{margin:0;white-space:pre-wrap;padding:12px 16px}",
    "ul{margin:6px 0;padding-left:20px;font-size:14px}",

    /* Cards. */
    "figure,pre,.facts div,.verdict{background:#fff;border:1px solid #dde1e7;border-radius:8px}",
    "figure{margin:0;padding:14px 16px;min-width:0;break-inside:avoid}",
    ".cards{display:grid;gap:12px;margin:12px 0;"
    "grid-template-columns:repeat(auto-fit,minmax(min(100%,300px),1fr))}",
    ".cards.single{grid-template-columns:100%}",
    ".cards.broad{grid-template-columns:repeat(auto-fit,minmax(min(100%,440px),1fr))}",
    ".verdict{margin:16px 0 12px;padding:12px 16px;border-left:6px solid #0072b2}",
    ".verdict.doubtful{border-left-color:#d55e00;background:#fff7f0}",
    ".verdict p{margin:2px 0}",
    ".verdict .lead{font-size:17px;font-weight:600}",
    ".facts{display:flex;flex-wrap:wrap;gap:8px;margin:12px 0}",
    ".facts div{flex:1 1 140px;padding:8px 12px;break-inside:avoid}",
    "dt{font-size:12px}",
    "dd{margin:0;font-size:18px;font-weight:600}",

    /* Plots. Marks stretch with their frame, while text and strokes keep their size. */
    ".frame{height:200px;margin:8px 8px 22px 0}",
    ".tall .frame{height:320px}",
    ".short .frame{height:140px}",
    "svg{display:block;width:100%;height:100%;overflow:visible}",
    "svg svg{overflow:hidden}",
    "text{font-size:12px;fill:#556070}",
    "line{stroke:#e6e9ee}",
    "line.base{stroke:#98a1ae}",
    "line.range{stroke:currentColor;stroke-width:2.5;stroke-linecap:round}",
    "circle{fill:currentColor}",
    "path{fill:none;stroke:currentColor;stroke-linecap:round;stroke-linejoin:round;"
    "vector-effect:non-scaling-stroke}",
    ".line,.bar{stroke-width:2}",
    ".line.c1{stroke-dasharray:8 4}.line.c2{stroke-dasharray:1 4}",
    ".line.c3{stroke-dasharray:8 4 1 4}.line.c4{stroke-dasharray:4 5}",
    ".line.c5{stroke-dasharray:14 4}",
    ".trace{stroke-width:1;opacity:.75}",
    ".guide{stroke-dasharray:4 4}",
    ".band,.halo{stroke:none;fill:currentColor;opacity:.28}",
    ".halo{opacity:.12}",
    ".dots{stroke-width:5;opacity:.55}",
    ".specks{stroke-width:3;opacity:.4}",
    ".marks{stroke-width:9}",
    ".c0{color:#0072b2}.c1{color:#d55e00}.c2{color:#009e73}.c3{color:#cc79a7}",
    ".c4{color:#e69f00}.c5{color:#56b4e9}.c6{color:#39424e}",
    ".x,.y,.legend{font-size:13px}",
    ".x{text-align:center}",
    ".legend{display:flex;flex-wrap:wrap;gap:0 14px;margin:6px 0 0;color:#556070}",
    ".legend svg{display:inline-block;width:22px;height:10px;margin-right:6px}",

    /* Rows of intervals, and tables. */
    ".intervals{font-size:13px;display:grid;gap:0 16px;align-items:center;"
    "grid-template-columns:fit-content(40%) minmax(100px,1fr) fit-content(45%)}",
    ".parameters .intervals{grid-template-columns:22% 1fr 26%}",
    ".intervals>div{display:contents}",
    ".intervals>div>div{align-self:stretch;min-height:24px;position:relative}",
    ".intervals svg{position:absolute}",
    ".intervals small{font-size:12px;display:inline-block}",
    ".ranking td{white-space:nowrap}",
    "figure.long{break-inside:auto}",
    ".scroll{overflow-x:auto}",
    "table{border-collapse:collapse;width:100%;font-size:13px;font-variant-numeric:tabular-nums;"
    "overflow-wrap:normal}",
    "th,td{padding:5px 8px;text-align:right;border-bottom:1px solid #e6e9ee}",
    "th{font-weight:600}",
    "tr>:first-child,.words{text-align:left}",
    "tr{break-inside:avoid}",
    ".confusion td,.confusion thead th{text-align:center;border:2px solid #fff;padding:10px 4px}",

    "@media screen and (max-width:560px){main{padding:18px 10px}h1{font-size:22px}"
    "figure{padding:12px}.tall .frame{height:240px}.facts div{flex-basis:100px}dd{font-size:16px}"
    "pre{white-space:pre;overflow-x:auto;font-size:12px}"
    ".ranking,.ranking tbody{display:block}.ranking thead{display:none}"
    ".ranking tr{display:flex;flex-wrap:wrap;gap:0 12px;padding:6px 0;border-bottom:1px solid "
    "#e6e9ee}"
    ".ranking td{padding:0;border:0}.ranking td[title]:before{content:attr(title) ' "
    "';color:#556070}"
    ".ranking td:first-child{width:100%;font-weight:600;white-space:normal}"
    ".intervals{display:block}.intervals span:last-child{text-align:right}"
    ".intervals>div{display:grid;grid-template-columns:auto auto;gap:0 8px}"
    ".intervals>div>div{grid-area:2/1/3/3;min-height:18px;margin:0 10px 4px}}",
    "@media print{body{background:none}main{padding:0}pre,.scroll{overflow:visible}"
    "th,td{padding:3px 4px;font-size:11px}.ranking td{white-space:normal}}",
};

void bnn_page_write_style(bnn_page *page) {
    bnn_page_markup(page, "<style>\n");
    for (size_t i = 0; i < BNN_COUNT(rules); i++) fprintf(page->out, "%s\n", rules[i]);
    bnn_page_markup(page, "</style>\n");
}
