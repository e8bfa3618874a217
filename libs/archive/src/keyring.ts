import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import { z } from 'zod';

export const KEY_VARIABLE = 'GLEANER_ARCHIVE_KEY';
const CIPHER = 'aes-256-gcm';
const TAG = { authTagLength: 16 };

export const sealedText = z.object({
  cipher: z.literal(CIPHER),
  /** Tells a wrong key from a damaged entry. It reveals nothing of the key. */
  keyId: z.string(),
  iv: z.string(),
  tag: z.string(),
  data: z.string(),
});

export type Sealed = z.output<typeof sealedText>;

const idOf = (key: Buffer): string => createHmac('sha256', key).update('gleaner key id').digest('hex').slice(0, 12);

/** The first key encrypts. Any others still open what was archived before a rotation. */
export class Keyring {
  readonly #keys: Buffer[];

  /** Takes the value of GLEANER_ARCHIVE_KEY, and throws without quoting it. */
  constructor(text: string | undefined) {
    const parts = (text ?? '').split(',').map((part) => part.trim());
    this.#keys = parts.filter(Boolean).map((part) => {
      if (/^[\w+/-]{43}=?$/.test(part)) return Buffer.from(part, 'base64');
      throw new Error(`${KEY_VARIABLE} is not 32 bytes in base64; "openssl rand -base64 32" makes such a key`);
    });
  }

  get isEmpty(): boolean {
    return this.#keys.length === 0;
  }

  /** `context` is authenticated with the text, so that a sealed object cannot be passed off as another. */
  seal(text: string, context: string): Sealed {
    const [key] = this.#keys;
    if (!key) throw new Error(`${KEY_VARIABLE} is not set`);
    const iv = randomBytes(12);
    const cipher = createCipheriv(CIPHER, key, iv, TAG).setAAD(Buffer.from(context));
    const data = Buffer.concat([cipher.update(text, 'utf8'), cipher.final()]).toString('base64');
    const tag = cipher.getAuthTag().toString('base64');
    return { cipher: CIPHER, keyId: idOf(key), iv: iv.toString('base64'), tag, data };
  }

  open({ keyId, iv, tag, data }: Sealed, context: string): string {
    if (this.isEmpty) throw new Error(`it is encrypted, and ${KEY_VARIABLE} is not set`);
    const key = this.#keys.find((each) => idOf(each) === keyId);
    if (!key) throw new Error(`it was encrypted with another key than the one in ${KEY_VARIABLE}`);
    try {
      const decipher = createDecipheriv(CIPHER, key, Buffer.from(iv, 'base64'), TAG);
      decipher.setAAD(Buffer.from(context)).setAuthTag(Buffer.from(tag, 'base64'));
      return Buffer.concat([decipher.update(data, 'base64'), decipher.final()]).toString();
    } catch {
      throw new Error('it is damaged: it does not decrypt');
    }
  }
}
