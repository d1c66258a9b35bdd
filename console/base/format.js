// Figures as people read them. Each takes a number, or its digits.

export const count = (number) => Number(number).toLocaleString("en-US");

export const counted = (number, noun) =>
    `${count(number)} ${noun}${Number(number) === 1 ? "" : "s"}`;

const threeDigits = (number) => String(Number(number.toPrecision(3)));

export function duration(milliseconds) {
    const seconds = milliseconds / 1000;
    if (seconds < 1) {
        return `${Number(Number(milliseconds).toFixed(milliseconds < 10 ? 2 : 0))} ms`;
    }
    const whole = Math.round(seconds);
    return seconds < 60
        ? `${threeDigits(seconds)} s`
        : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

export function size(bytes) {
    const units = ["B", "KB", "MB", "GB", "TB"];
    const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
    return `${threeDigits(bytes / 1024 ** power)} ${units[power]}`;
}
