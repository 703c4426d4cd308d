package dev.hashring.core.store.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.hashring.api.Node;
import dev.hashring.api.Reply;
import dev.hashring.api.Reply.Status;
import dev.hashring.api.Request;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Executes requests on a plain node. The caller must exclude concurrent writes to the key. */
record PlainRequestExecutor(Node node) {
  /**
   * A plain node takes a TTL, not a deadline, so a clock tick during a put can shift the deadline.
   */
  private static final int MAX_DEADLINE_ATTEMPTS = 3;

  Reply execute(Request request) {
    String key = request.key();
    if (request instanceof Request.Get) {
      byte[] value = node.get(key);
      return value == null ? Status.ABSENT : new Reply.Value(value);
    } else if (request instanceof Request.Put put) {
      return putWithTtl(key, put.value(), put.millisToLive());
    } else if (request instanceof Request.Remove) {
      return node.remove(key) ? Status.DONE : Status.ABSENT;
    } else if (request instanceof Request.PutIf put) {
      return Arrays.equals(node.get(key), put.expected())
          ? putWithTtl(key, put.value(), put.millisToLive())
          : Status.MISMATCH;
    } else if (request instanceof Request.RemoveIf remove) {
      return Arrays.equals(node.get(key), remove.expected()) && node.remove(key)
          ? Status.DONE
          : Status.MISMATCH;
    } else if (request instanceof Request.Increment increment) {
      return increment(increment);
    } else if (request instanceof Request.Touch touch) {
      byte[] value = node.get(key);
      return value == null ? Status.ABSENT : putWithTtl(key, value, touch.millisToLive());
    } else if (request instanceof Request.Expiry) {
      long deadlineMillis = readDeadline(key);
      return deadlineMillis == 0 ? Status.ABSENT : new Reply.Deadline(deadlineMillis);
    } else if (request instanceof Request.Adopt adopt) {
      writeCopy(key, adopt.copy());
      return Status.DONE;
    }
    Reply.Copy copy = readCopy(key);
    if (copy == null) {
      return Status.ABSENT;
    }
    return request instanceof Request.Fetch fetch && copy.bytes().length <= fetch.mostBytes()
        ? copy
        : new Reply.Size(copy.bytes().length);
  }

  private Reply increment(Request.Increment increment) {
    Reply.Copy counter = readCopy(increment.key());
    String decimal = counter == null ? "0" : new String(counter.bytes(), ISO_8859_1);
    byte[] sum;
    try {
      long count = Long.parseLong(decimal);
      if (!Long.toString(count).equals(decimal)) {
        return Status.MISMATCH;
      }
      sum = Long.toString(Math.addExact(count, increment.amount())).getBytes(ISO_8859_1);
    } catch (NumberFormatException e) {
      return Status.MISMATCH;
    } catch (ArithmeticException e) {
      return Status.OVERFLOW;
    }
    if (counter == null) {
      putWithTtl(increment.key(), sum, increment.millisToLive());
    } else {
      writeCopy(increment.key(), new Reply.Copy(sum, counter.deadline()));
    }
    return new Reply.Value(sum);
  }

  /**
   * Reads the deadline first; otherwise a value that had just expired would appear to have no TTL.
   */
  private Reply.@Nullable Copy readCopy(String key) {
    long deadlineMillis = readDeadline(key);
    byte[] value = node.get(key);
    return value == null ? null : new Reply.Copy(value, deadlineMillis);
  }

  private void writeCopy(String key, Reply.@Nullable Copy copy) {
    if (copy == null) {
      node.remove(key);
    } else if (copy.deadline() == 0) {
      node.put(key, copy.bytes());
    } else {
      putWithDeadline(key, copy.bytes(), copy.deadline());
    }
  }

  /**
   * Retries if the deadline shifted; otherwise a continuously incremented counter would expire
   * late.
   */
  private void putWithDeadline(String key, byte[] value, long deadlineMillis) {
    for (int attempt = 0; attempt < MAX_DEADLINE_ATTEMPTS; attempt++) {
      long nowMillis = System.currentTimeMillis();
      if (deadlineMillis <= nowMillis) {
        node.remove(key);
        return;
      }
      putWithTtl(key, value, deadlineMillis - nowMillis);
      if (System.currentTimeMillis() == nowMillis || readDeadline(key) <= deadlineMillis) {
        return;
      }
    }
  }

  private Reply putWithTtl(String key, byte[] value, long ttlMillis) {
    if (ttlMillis == 0) {
      node.put(key, value);
    } else {
      node.put(key, value, Duration.ofMillis(ttlMillis));
    }
    return Status.DONE;
  }

  private long readDeadline(String key) {
    return node.expiry(key).map(Instant::toEpochMilli).orElse(0L);
  }
}
