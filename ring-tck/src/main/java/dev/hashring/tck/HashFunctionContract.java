package dev.hashring.tck;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.HashFunction;
import dev.hashring.api.Options;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Contract tests for a {@link HashFunction}. */
public abstract class HashFunctionContract {
  /** Constructor for subclasses. */
  protected HashFunctionContract() {}

  /** Returns a new instance of the hash under test. */
  protected abstract HashFunction newHash();

  /** Returns a non-default value for each option. Override this if the hash has options. */
  protected Map<String, ?> otherOptions() {
    return Map.of();
  }

  /** Equal bytes give equal values, from any instance and after any other call. */
  @Test
  public void isDeterministic() {
    HashFunction hash = newHash();
    List<byte[]> inputs = createInputs();
    long[] expected = hashAllInputs(hash);
    for (int i = 0; i < expected.length; i++) {
      assertEquals(
          expected[i],
          hashArray(newHash(), inputs.get(i)),
          "not deterministic: do not use a random seed or keep state between calls");
    }
  }

  /** Only the given range is read, and nothing is written. */
  @Test
  public void respectsOffsetAndLength() {
    HashFunction hash = newHash();
    Random random = new Random(2);
    for (byte[] input : createInputs()) {
      byte[] padded = new byte[input.length + 20];
      random.nextBytes(padded);
      int offset = 1 + random.nextInt(16);
      System.arraycopy(input, 0, padded, offset, input.length);
      byte[] original = padded.clone();
      assertEquals(
          hashArray(hash, input),
          hash.hash(padded, offset, input.length),
          "hash() must read exactly the bytes from offset up to offset + length");
      assertArrayEquals(original, padded, "hash() must not modify the input array");
    }
  }

  /** The hash of a string equals the hash of its UTF-8 bytes. */
  @Test
  public void hashesStringAsUtf8() {
    HashFunction hash = newHash();
    for (String key :
        List.of(
            "", "a", "user:42", "zoë", "利用者", "😀", "half" + (char) 0xD800, "long".repeat(300))) {
      assertEquals(
          hashArray(hash, key.getBytes(UTF_8)),
          hash.hash(key),
          "hash(String) must equal the hash of the UTF-8 bytes; fix or remove the override");
    }
  }

  /** The hash of a {@code long} equals the hash of its eight little-endian bytes. */
  @Test
  public void hashesLongAsLittleEndian() {
    HashFunction hash = newHash();
    for (long key :
        LongStream.concat(LongStream.of(0, 1, -1, Long.MIN_VALUE), new Random(3).longs(100))
            .toArray()) {
      byte[] bytes =
          ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(key).array();
      assertEquals(
          hashArray(hash, bytes),
          hash.hash(key),
          "hash(long) must equal the hash of the eight little-endian bytes; fix or remove the override");
    }
  }

  /** Hash values have the width that {@code bits()} declares. */
  @Test
  public void matchesDeclaredBitWidth() {
    HashFunction hash = newHash();
    assertTrue(
        hash.bits() == 32 || hash.bits() == 64, "bits() must be 32 or 64, not " + hash.bits());
    boolean usesHighBits =
        createInputs().stream().anyMatch(input -> hashArray(hash, input) >>> 32 != 0);
    assertEquals(
        hash.bits() == 64,
        usesHighBits,
        "a 32-bit hash must return Integer.toUnsignedLong(value), and a 64-bit one must use its high bits");
  }

  /** If {@code isWellMixed()} returns true, similar keys are distributed uniformly. */
  @Test
  public void isUniformIfWellMixed() {
    HashFunction hash = newHash();
    int[] bucketCounts = new int[256];
    IntStream.range(0, 100 * bucketCounts.length)
        .forEach(i -> bucketCounts[(int) (hash.hash("key" + i) >>> 56)]++);
    double chiSquared =
        Arrays.stream(bucketCounts)
            .mapToDouble(count -> (count - 100) * (count - 100) / 100.0)
            .sum();
    // With 255 degrees of freedom, a uniform hash exceeds 400 with a probability of about 2e-8.
    assertTrue(
        !hash.isWellMixed() || chiSquared < 400,
        "similar keys are not distributed uniformly, so isWellMixed() must return false");
  }

  /** Concurrent calls on one instance return the same values as sequential ones. */
  @Test
  public void isThreadSafe() {
    HashFunction hash = newHash();
    List<byte[]> inputs = createInputs();
    long[] expected = hashAllInputs(hash);
    ContractSupport.assertThreadSafe(
        "keep scratch state in local variables",
        threadIndex -> {
          for (int i = threadIndex; i < 50 * expected.length; i++) {
            assertEquals(
                expected[i % expected.length], hashArray(hash, inputs.get(i % expected.length)));
          }
        });
  }

  /** Each option changes the hash values, and {@code options()} recreates an equal hash. */
  @Test
  public void optionsRoundTrip() {
    HashFunction defaultHash = newHash();
    assertEquals(
        defaultHash.options().keySet(),
        otherOptions().keySet(),
        "options() must name every option, and the test's otherOptions() must give each a non-default value");
    for (Map.Entry<String, ?> option : otherOptions().entrySet()) {
      HashFunction configuredHash =
          withOptions(defaultHash, Map.of(option.getKey(), option.getValue()));
      HashFunction rebuiltHash = withOptions(newHash(), configuredHash.options());
      assertFalse(
          Arrays.equals(hashAllInputs(defaultHash), hashAllInputs(configuredHash)),
          "withOptions() must return a new hash that uses the option " + option.getKey());
      assertArrayEquals(
          hashAllInputs(configuredHash),
          hashAllInputs(rebuiltHash),
          "options() must return the values that the instance uses");
      assertArrayEquals(
          hashAllInputs(defaultHash),
          hashAllInputs(withOptions(configuredHash, Map.of())),
          "withOptions() must use the default for an option that it is not given");
      assertTrue(
          configuredHash.equals(rebuiltHash) && !configuredHash.equals(defaultHash),
          "equals() must compare the options, as a record's equals() does");
      assertEquals(
          List.of(defaultHash.name(), defaultHash.bits(), defaultHash.isWellMixed()),
          List.of(configuredHash.name(), configuredHash.bits(), configuredHash.isWellMixed()),
          "options must not change name(), bits() or isWellMixed()");
    }
  }

  /** The hash also satisfies the contract when it is configured with {@link #otherOptions}. */
  @Test
  public void satisfiesContractWithOtherOptions() {
    HashFunctionContract configuredContract =
        new HashFunctionContract() {
          @Override
          protected HashFunction newHash() {
            HashFunctionContract outer = HashFunctionContract.this;
            return withOptions(outer.newHash(), outer.otherOptions());
          }
        };
    configuredContract.isDeterministic();
    configuredContract.respectsOffsetAndLength();
    configuredContract.hashesStringAsUtf8();
    configuredContract.hashesLongAsLittleEndian();
    configuredContract.matchesDeclaredBitWidth();
    configuredContract.isUniformIfWellMixed();
  }

  /** The hash has a name, and is discoverable on the class path and the module path. */
  @Test
  public void isDiscoverable() {
    assertFalse(newHash().name().isBlank(), "name() must not be blank");
    ContractSupport.assertDiscoverable(HashFunction.class, newHash());
  }

  private static HashFunction withOptions(HashFunction hash, Map<String, ?> options) {
    return hash.withOptions(new Options("hashOptions", options));
  }

  private static long[] hashAllInputs(HashFunction hash) {
    return createInputs().stream().mapToLong(input -> hashArray(hash, input)).toArray();
  }

  private static long hashArray(HashFunction hash, byte[] input) {
    return hash.hash(input, 0, input.length);
  }

  private static List<byte[]> createInputs() {
    Random random = new Random(1);
    List<byte[]> inputs =
        IntStream.concat(IntStream.range(0, 260), IntStream.of(1023, 1024, 5000))
            .mapToObj(byte[]::new)
            .toList();
    inputs.forEach(random::nextBytes);
    return inputs;
  }
}
