package model

import (
	"html"
	"strings"
)

// withoutHTML rewrites the common tags of a description as Markdown. Anything
// else in angle brackets stays, since it is usually a placeholder: "Bearer <token>".
func withoutHTML(text string) string {
	if !strings.Contains(text, "</") && !strings.Contains(text, "<br") && !strings.Contains(text, "<p>") {
		return text
	}
	var out strings.Builder
	var link string
	for {
		start := strings.IndexAny(text, "<`")
		if start < 0 {
			return out.String() + html.UnescapeString(text)
		}
		out.WriteString(html.UnescapeString(text[:start]))
		text = text[start:]
		size := 1
		if text[0] == '`' { // a tag inside code is an example
			ticks := text[:len(text)-len(strings.TrimLeft(text, "`"))]
			size = len(ticks)
			if end := strings.Index(text[size:], ticks); end >= 0 {
				size += end + len(ticks)
			}
		} else if end := strings.IndexAny(text[1:], "<>") + 1; end > 0 && text[end] == '>' {
			if markdown, known := rewriteTag(text[1:end], &link); known {
				text = text[end+1:]
				if markdown == "\n- " { // an item's paragraph must not part it from its marker
					text = strings.TrimPrefix(strings.TrimSpace(text), "<p>")
				}
				out.WriteString(markdown)
				continue
			}
		}
		out.WriteString(text[:size])
		text = text[size:]
	}
}

// rewriteTag keeps the target of an open link in link until the link is closed.
func rewriteTag(tag string, link *string) (markdown string, known bool) {
	name, attributes, _ := strings.Cut(tag, " ")
	switch name = strings.TrimSuffix(strings.ToLower(name), "/"); name {
	case "li":
		return "\n- ", true
	case "a":
		_, target, _ := strings.Cut(attributes, `href="`)
		if *link, _, _ = strings.Cut(target, `"`); !strings.HasPrefix(*link, "http") {
			*link = ""
		}
		return "", true
	case "/a":
		if *link != "" {
			markdown, *link = " ("+html.UnescapeString(*link)+")", ""
		}
		return markdown, true
	}
	switch strings.TrimPrefix(name, "/") {
	case "p", "div", "ul", "ol", "dl", "note", "important", "h1", "h2", "h3", "h4":
		return "\n\n", true
	case "br", "dt", "dd":
		return "\n", true
	case "pre":
		return "\n```\n", true
	case "code", "tt":
		return "`", true
	case "b", "i", "em", "strong", "span", "li":
		return "", true
	}
	return "", false
}

// PlainLinks rewrites Markdown's "[text](url)" as "text (url)", for a language
// whose comments are not Markdown.
func (t Text) PlainLinks() Text {
	var out strings.Builder
	text := string(t)
	for {
		before, after, found := strings.Cut(text, "](http")
		if !found {
			return Text(out.String() + text)
		}
		if open := strings.LastIndexByte(before, '['); open >= 0 {
			out.WriteString(before[:open] + before[open+1:] + " (http")
		} else {
			out.WriteString(before + "](http")
		}
		text = after
	}
}
