// Package report writes a plan, its check results and its graph for people and for CI systems.
//
// A [Report] is written as terminal text, Markdown for a pull request, JSON, JUnit or one
// self-contained HTML page. A [Set] writes many reports as one. A plan's graph is written as a
// text tree, JSON, Mermaid, DOT or SVG.
//
// In every format the plan's secrets are masked, and names and values stay text: nothing
// in a plan can add markup, run a script or move a terminal's cursor.
package report
