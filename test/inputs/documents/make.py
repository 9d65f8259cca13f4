"""Makes the files beside it. It needs LibreOffice, qpdf and pyarrow. Each token tells where it was put."""
import email.message, email.policy, gzip, io, mailbox, pathlib, shutil, subprocess, tempfile, zipfile
import pyarrow, pyarrow.parquet

HERE = pathlib.Path(__file__).resolve().parent
WORK = pathlib.Path(tempfile.mkdtemp())
PREFIXES = dict(office='office', text='text', table='table', draw='drawing', style='style', presentation='presentation',
                fo='xsl-fo-compatible', svg='svg-compatible')
NAMESPACES = ' '.join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in PREFIXES.items())
PICTURE = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNgYGAAAAAEAAH2FzhVAAAAAElFTkSuQmCC'


def convert(name, kind, body, formats, header=''):
    source = WORK / f'{name}.fod{dict(text="t", spreadsheet="s", presentation="p")[kind]}'
    source.write_text(f'''<?xml version="1.0" encoding="UTF-8"?>
<office:document {NAMESPACES} xmlns:dc="http://purl.org/dc/elements/1.1/" office:version="1.3"
 office:mimetype="application/vnd.oasis.opendocument.{kind}">
<office:meta><dc:title>tok_title000</dc:title></office:meta>
<office:automatic-styles><style:page-layout style:name="L"/>
<style:style style:name="B" style:family="text"><style:text-properties fo:font-weight="bold"/></style:style>
<style:style style:name="N" style:family="paragraph"><style:paragraph-properties fo:break-before="page"/></style:style>
</office:automatic-styles>{header}
<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>''')
    for to in formats:
        subprocess.run(['soffice', f'-env:UserInstallation={WORK.as_uri()}/profile', '--headless', '--convert-to', to,
                        '--outdir', HERE, source], check=True)


def split(word):
    return f'<text:p>é &amp; tok_<text:span text:style-name="B">{word[:4]}</text:span>{word[4:]}</text:p>'


def row(*cells):
    return '<table:table-row>' + ''.join(cell if cell.startswith('<table:') else
        f'<table:table-cell office:value-type="string">{cell}</table:table-cell>' for cell in cells) + '</table:table-row>'


def table(name, *rows):
    return f'<table:table table:name="{name}"><table:table-column table:number-columns-repeated="3"/>{"".join(rows)}</table:table>'


def frame(content, more=''):
    return f'<draw:frame svg:x="1cm" svg:y="1cm" svg:width="15cm" svg:height="3cm" {more}>{content}</draw:frame>'


def box(content, more=''):
    return frame(f'<draw:text-box>{content}</draw:text-box>', more)


APART = row('<text:p>tok_cell</text:p>', '<text:p>s000</text:p>')
convert('report', 'text',
        '<text:p>Number: 536-41<text:span text:style-name="B">-7285</text:span></text:p>' + table('T', APART) +
        f'<text:p text:style-name="N">tok_whole000<office:annotation>{split("comment0")}</office:annotation></text:p>' + split('body0000'),
        ['docx', 'odt', 'pdf', 'rtf', 'fodt', 'xml:MS Word 2003 XML'],
        '<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="L">'
        f'<style:header>{split("header00")}</style:header></style:master-page></office:master-styles>')
NUMBER = '<table:table-cell office:value-type="float" office:value="536417285"/>'
convert('book', 'spreadsheet',
        table('Sheet1', APART, row('<table:table-cell/>'), row('<table:table-cell/>', split('sheet100'))) +
        table('R&amp;D', row('<text:p>name</text:p>', '<text:p>ssn</text:p>'), row('<text:p>tok_sheet200</text:p>', NUMBER)),
        ['xlsx', 'ods'])
NOTES = '<presentation:notes>' + box(split('notes200'), 'presentation:class="notes"') + '</presentation:notes>'
convert('talk', 'presentation',
        f'<draw:page>{box("<text:p>Welcome</text:p>")}</draw:page><draw:page>{box(split("slide200"))}{NOTES}</draw:page>', ['pptx', 'odp'])
IMAGE = frame(f'<draw:image><office:binary-data>{PICTURE}</office:binary-data></draw:image>', 'text:anchor-type="paragraph"')
convert('scan', 'text', f'<text:p>tok_page1000</text:p><text:p text:style-name="N">{IMAGE}</text:p><text:p text:style-name="N"/>', ['pdf'])

(WORK / 'app.env.gz').write_bytes(gzip.compress(b'T=tok_attached\n', mtime=0))
subprocess.run(['qpdf', HERE / 'report.pdf', '--replace-input', '--object-streams=generate', '--add-attachment', WORK / 'app.env.gz', '--'], check=True)
for name, password in [('locked', 'secret'), ('restricted', '')]:
    subprocess.run(['qpdf', '--encrypt', password, 'owner', '256', '--', HERE / 'report.pdf', HERE / f'{name}.pdf'], check=True)

letter = email.message.EmailMessage()
letter['From'], letter['To'], letter['Subject'], letter['X-Key'] = 'a@corp.test', 'b@corp.test', 'é_tok_subject0_é', 'tok_header00'
letter.set_content('é' + ' ' * 64 + 'tok_body0000\n', cte='quoted-printable')
letter.add_alternative('<p>tok_plain000</p>', subtype='html', cte='7bit')
letter.add_attachment((WORK / 'app.env.gz').read_bytes(), 'application', 'gzip', filename='app.env.gz')
letter.add_attachment((HERE / 'book.xlsx').read_bytes(), 'application', 'octet-stream', filename='book.xlsx')
(HERE / 'letter.eml').write_bytes(letter.as_bytes(policy=email.policy.SMTP))
(HERE / 'inbox.mbox').unlink(missing_ok=True)
inbox = mailbox.mbox(HERE / 'inbox.mbox')
inbox.add('From: a@corp.test\nSubject: first\n\ntok_first000\n')
inbox.add(letter)
inbox.close()

rows = pyarrow.table({
    'id': [1, 2, 3],
    'key': ['a', None, 'tok_row30000'],
    'tags': [[{'name': 'tok_nested00'}], [], None],
    'blob': [b'\xff tok_binary00', b'', None],
})
for codec in ['none', 'snappy', 'gzip', 'zstd', 'brotli', 'lz4']:
    pyarrow.parquet.write_table(rows, HERE / f'{codec}.parquet', compression=codec, row_group_size=2, write_page_index=True)
unused = pyarrow.DictionaryArray.from_arrays([0], ['used', 'tok_unused00'])
pyarrow.parquet.write_table(pyarrow.table({'kind': unused}, metadata={'note': 'tok_metadata'}), HERE / 'unused.parquet', compression='none')
zipped = io.BytesIO()
with zipfile.ZipFile(zipped, 'w') as archive:
    archive.writestr(zipfile.ZipInfo('b.txt'), 'tok_zipcell0')
cells = [gzip.compress(b'tok_gzipcel tok_gzipcell', mtime=0), zipped.getvalue(), b'x\x9c\x01\xff tok_plain000']
pyarrow.parquet.write_table(pyarrow.table({'file': cells}), HERE / 'files.parquet')
zeros = pyarrow.ListArray.from_arrays([0, 40_000_000], pyarrow.repeat(pyarrow.scalar(0, 'int8'), 40_000_000))
pyarrow.parquet.write_table(pyarrow.table({'zeros': zeros}, metadata={'note': 'tok_metadata'}), HERE / 'bomb.parquet')
shutil.rmtree(WORK)
