/** Safe on every file system, as it stands. */
const PORTABLE = /^(?!(con|prn|aux|nul|com\d|lpt\d) *(\.|$))\w[\w .@+-]{0,199}$/i;

/**
 * `name@vN.md`. A name that some file system would refuse, change or confuse with another becomes a
 * readable slug and a tag, and the file's front matter holds the name itself. A name with capitals
 * keeps them only if `allNames`, the names that share the folder, shows that it clashes with none.
 */
export function promptFileName(name: string, version: number, allNames?: readonly string[]): string {
  const clashes = (other: string): boolean => other !== name && other.toLowerCase() === name.toLowerCase();
  if (isPlainName(name) || (PORTABLE.test(name) && allNames?.some(clashes) === false)) {
    return `${name}@v${version}.md`;
  }
  const words = name
    .toLowerCase()
    .normalize("NFC")
    .match(/[\p{L}\p{M}\p{N}_]+/gu) ?? ["prompt"];
  return `${[...words.join("-")].slice(0, 40).join("")}${tagOf(name)}@v${version}.md`;
}

/** Whether the file's name alone always gives the prompt's name back. */
export function isPlainName(name: string): boolean {
  return PORTABLE.test(name) && name === name.toLowerCase();
}

/** The stem is the part before `@vN.md`. Undefined for a file that is not named like a prompt. */
export function parseFileName(fileName: string): { stem: string; version: number } | undefined {
  const [, stem, version] = /^(.+)@v0*([1-9]\d{0,14})\.md$/is.exec(fileName) ?? [];
  // macOS may list a name with its accents as separate characters.
  return stem?.trim() ? { stem: stem.trim().normalize("NFC"), version: Number(version) } : undefined;
}

export function isStemOf(stem: string, name: string): boolean {
  return stemTest(name)(stem);
}

/** `isStemOf` for one name and many stems. */
export function stemTest(name: string): (stem: string) => boolean {
  const [plain, tag] = [name.normalize("NFC"), tagOf(name)];
  return (stem) => stem === plain || stem.endsWith(tag);
}

/** 64-bit FNV-1a: the platform's hashes are asynchronous, and this only has to tell names apart. */
function tagOf(name: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(name))
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return `~${hash.toString(36)}`;
}
