/** Puts a log into each format, with the format's own program where there is one. */
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';

const xml = (path: string, namespace: string, line: string): string =>
  `mkdir -p $(dirname ${path})
  { echo '<r xmlns="${namespace}" xmlns:w="${namespace}" xmlns:text="${namespace}">'; sed 's#.*#${line}#' f; echo '</r>'; } > ${path}
  zip -q - ${path}`;
const OOXML = 'http://schemas.openxmlformats.org/';
const MAIL = `printf 'MIME-Version: 1.0\\nContent-Disposition: attachment; filename=f\\nContent-Transfer-Encoding: base64\\n\\n'; gzip -1 < f | base64`;
/** A page for each 20,000 bytes. Its cross-reference table is left for the reader to rebuild. */
const PDF = `import sys, zlib
text = open('f', 'rb').read().translate(None, b'()')
size = 20000 if len(text) < 2 ** 26 else len(text)
pages = [text[at:at + size] for at in range(0, len(text), size)]
out = sys.stdout.buffer
kids = b' '.join(b'%d 0 R' % (3 + 2 * i) for i in range(len(pages)))
out.write(b'%%PDF-1.7\\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\\n2 0 obj<</Type/Pages/Count %d/Kids[%s]>>endobj\\n' % (len(pages), kids))
for i, page in enumerate(pages):
    data = zlib.compress(b'BT /F 2 Tf 3 TL 9 780 Td (' + page.replace(b'\\n', b') Tj T* (') + b') Tj ET')
    out.write(b'%d 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents %d 0 R' % (3 + 2 * i, 4 + 2 * i))
    out.write(b'/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\\n')
    out.write(b'%d 0 obj<</Length %d/Filter/FlateDecode>>stream\\n%s\\nendstream endobj\\n' % (4 + 2 * i, len(data), data))
out.write(b'trailer<</Root 1 0 R>>\\n%%EOF\\n')`;
const PARQUET = `import sys, pyarrow, pyarrow.parquet
pyarrow.parquet.write_table(pyarrow.table({'line': open('f').read().splitlines()}), sys.stdout.buffer, compression='zstd')`;
const python = (program: string): string => `python3 - <<'END'\n${program}\nEND`;

/** Each command finds the log in the file `f`, and writes to its standard output. */
export const ARCHIVES = {
  gzip: 'gzip < f',
  zstd: 'zstd < f',
  xz: 'xz -2 < f',
  lzma: 'xz -1 --format=lzma < f',
  bzip2: 'bzip2 < f',
  lz4: 'lz4 < f',
  zlib: python("import sys, zlib; sys.stdout.buffer.write(zlib.compress(open('f', 'rb').read()))"),
  brotli: 'brotli -q 4 < f > f.br; tar c f.br',
  zip: 'zip -q - f',
  '7z': '7z a -mx1 a.7z f >&2; cat a.7z',
  'tar.gz': 'tar cz f',
  'cpio.gz': 'echo f | cpio -o -H newc | gzip',
  ar: 'gzip f; ar rcS a f.gz; cat a',
  rpm: `printf '%s\\n' 'Name: p' 'Version: 1' 'Release: 1' 'Summary: s' 'License: MIT' 'AutoReqProv: no' \
    %description d %install "install -Dm644 $PWD/f %{buildroot}/f" %files /f > p.spec
    rpmbuild -bb -D "_topdir $PWD" -D "_tmppath $PWD" -D "_dbpath $PWD/db" -D '__os_install_post %nil' p.spec >&2
    cat RPMS/*/*.rpm`,
  'git object': 'git init -q; git hash-object -w f >&2; cat .git/objects/??/*',
  'self-extractor': "echo '#!/bin/sh'; gzip < f",
};
export const DOCUMENTS = {
  pdf: python(PDF),
  docx: xml('word/document.xml', OOXML, '<w:p><w:r><w:t>&</w:t></w:r></w:p>'),
  xlsx: xml('xl/worksheets/a.xml', OOXML, '<row><c t="inlineStr"><is><t>&</t></is></c></row>'),
  odt: xml('content.xml', 'urn:oasis:names:tc:opendocument', '<text:p>&</text:p>'),
  'e-mail': MAIL,
  mbox: `echo 'From a Mon 10:00'; ${MAIL}`,
  parquet: python(PARQUET),
};

export async function pack(command: string, log: Buffer, to: string): Promise<string> {
  const cwd = mkdtempSync(join(dirname(to), 'pack-'));
  try {
    writeFileSync(join(cwd, 'f'), log);
    await promisify(execFile)('sh', ['-ec', `exec > "$0"\n${command}`, to], { cwd });
    return to;
  } catch (error) {
    const reason = (error as { stderr?: string }).stderr?.trim().split('\n').at(-1);
    throw new Error(`the input could not be made: ${reason ?? String(error)}`, { cause: error });
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
