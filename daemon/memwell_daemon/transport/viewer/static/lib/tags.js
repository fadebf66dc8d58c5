// Tags as one line, with commas between them. One that holds a comma stands in quotes, as in CSV.

const TAG = /\s*"((?:[^"]|"")*)"\s*(?=,|$)|[^,]+/g;

const quoted = (tag) => (/^"|,/.test(tag) ? `"${tag.replaceAll('"', '""')}"` : tag);

export const tagLine = (tags) => tags.map(quoted).join(", ");

export const tagsIn = (line) =>
  [...line.matchAll(TAG)]
    .map(([bare, inQuotes]) => (inQuotes?.replaceAll('""', '"') ?? bare).trim())
    .filter(Boolean);
