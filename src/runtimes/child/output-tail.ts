import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import { cutStart } from '../../util/text.js';

const KEPT_CHARACTERS = 8000;
const QUOTED_CHARACTERS = 1500;

/** Keeps the end of what a program writes to a stream, to quote in an error. */
export class OutputTail {
  readonly #decoder = new StringDecoder();
  #text = '';

  add(bytes: Buffer): void {
    this.#text = (this.#text + this.#decoder.write(bytes)).slice(-KEPT_CHARACTERS);
  }

  /** The last lines, without colours or other control characters. */
  get text(): string {
    const plain = stripVTControlCharacters(this.#text)
      .replace(/\r\n?/g, '\n')
      .replace(/[^\P{Cc}\n\t]/gu, '')
      .trim();
    return plain.length > QUOTED_CHARACTERS ? `…${cutStart(plain, QUOTED_CHARACTERS)}` : plain;
  }
}
