import { describe, expect, it } from 'vitest';
import { parseInbox } from '../../../src/files/inbox/inbox-parse.js';
import { statusIn } from '../../../src/inbox/send/receipt-status.js';

const SENT_AT = '2026-01-01T00:00:00.000Z';
const LATER = '2026-01-01T00:00:05.000Z';

const entry = (id, fields = {}) => ({ from: 'bob', text: id, timestamp: SENT_AT, msg_id: id, read: false, ...fields });
const statusAmong = (...entries) => statusIn(parseInbox('alice.json', Buffer.from(JSON.stringify(entries))));
const receipt = (id, ...witnesses) => ({
  id,
  to: 'alice',
  team: 'review',
  timestamp: SENT_AT,
  witnesses: witnesses.map((witness) => ({ id: witness, timestamp: SENT_AT })),
});

describe('the status of a receipt in one state of an inbox', () => {
  it('is unread or read while the message is there, whatever became of its witnesses', () => {
    const status = statusAmong(entry('first'), entry('a'), entry('b', { read: true }));
    expect(status(receipt('a', 'first'))).toBe('unread');
    expect(status(receipt('b', 'first'))).toBe('read');
    expect(status(receipt('a', 'delivered'))).toBe('unread');
  });

  it('is gone when the message and its witnesses have all left', () => {
    expect(statusAmong()(receipt('a', 'first', 'last'))).toBe('gone');
    expect(statusAmong(entry('newer'))(receipt('a', 'first', 'last'))).toBe('gone');
  });

  it('is never lost without a witness', () => {
    expect(statusAmong(entry('other'))(receipt('a'))).toBe('gone');
  });

  it.each(['first', 'last'])('is lost when the message has left and its %s witness is still there', (witness) => {
    expect(statusAmong(entry(witness))(receipt('a', 'first', 'last'))).toBe('lost');
  });

  it('is lost even if the remaining witness has been marked as read', () => {
    expect(statusAmong(entry('first', { read: true }))(receipt('a', 'first'))).toBe('lost');
  });

  it('does not take a resend under the id of a witness for that witness', () => {
    expect(statusAmong(entry('first', { timestamp: LATER }))(receipt('a', 'first'))).toBe('gone');
  });

  it('finds the message when it is not at the expected position', () => {
    const status = statusAmong(entry('other'), entry('a', { read: true }));
    expect([0, 1, 7].map((position) => status(receipt('a'), position))).toEqual(['read', 'read', 'read']);
    expect(status(receipt('missing'), 0)).toBe('gone');
  });

  it('uses the expected position to choose between two entries with one id', () => {
    const status = statusAmong(entry('a', { read: true }), entry('a'));
    expect([0, 1].map((position) => status(receipt('a'), position))).toEqual(['read', 'unread']);
  });

  it('passes over entries that are not messages', () => {
    expect(statusAmong(null, 7, { msg_id: 'a' })(receipt('a'))).toBe('gone');
    expect(statusAmong(null, entry('a'))(receipt('a'), 0)).toBe('unread');
  });
});
