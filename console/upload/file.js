// Finds out what a file holds. The server judges that, from the start of it if it is text.
import { request } from "../base/api.js";

const SAMPLE_BYTES = 4 << 20;
const NEWLINE = 10;
const SIGNATURES = [
    [/^PAR1/, "parquet"],
    [/^ORC[^\w ,;|\t\r]/, "orc"],
    [/^(ARROW1|\ufffd{4})/, "arrow"],
    [/^\s*(\[\s*)?\{/, "json"],
];

// At least so many of the bytes that the file stands for, or all.
async function readStart(file, isGzip, byteCount) {
    if (!isGzip) {
        return file.slice(0, Math.min(byteCount, file.size));
    }
    const reader = file.stream().pipeThrough(new DecompressionStream("gzip")).getReader();
    const pieces = [];
    for (let length = 0; length < byteCount;) {
        const { value, done } = await reader.read();
        if (done) {
            break;
        }
        pieces.push(value);
        length += value.length;
    }
    await reader.cancel();
    return new Blob(pieces);
}

async function wholeLines(blob) {
    return blob.slice(0, new Uint8Array(await blob.arrayBuffer()).lastIndexOf(NEWLINE) + 1);
}

// Resolves to { file, format, isGzip, properties, meta, data, title, header }. The format of any
// delimited text is "csv", and `layout` has the properties of http_stream() that correct the guess.
export async function examine(file, layout) {
    if (file.size === 0) {
        throw new Error("The file is empty");
    }
    const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
    const isGzip = first === 0x1f && second === 0x8b;
    const sample = await readStart(file, isGzip, SAMPLE_BYTES);
    const start = await sample.slice(0, 1024).text();
    const format = SIGNATURES.find(([signature]) => signature.test(start))?.[1] ?? "csv";
    const isText = format === "csv" || format === "json";
    const properties = isText ? layout : { format };
    const send = (body) => request("PUT", "console/preview", { body, headers: properties });
    const sendAll = async () => send(await readStart(file, isGzip, Infinity));
    // The sample may end within a value, which only the whole file can make good.
    const preview =
        isText && sample.size >= SAMPLE_BYTES
            ? send(await wholeLines(sample)).catch(sendAll)
            : sendAll();
    return { file, format, isGzip, properties, ...(await preview) };
}
