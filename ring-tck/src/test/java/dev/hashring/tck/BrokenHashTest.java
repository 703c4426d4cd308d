package dev.hashring.tck;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.HashFunction;
import dev.hashring.api.Options;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each contract test fails for a hash that violates it, with a message that names the fix. */
class BrokenHashTest {
  static class ValidHash implements HashFunction {
    @Override
    public String name() {
      return "valid";
    }

    @Override
    public int bits() {
      return 32;
    }

    @Override
    public long hash(byte[] bytes, int offset, int length) {
      return Integer.toUnsignedLong(
          Arrays.hashCode(Arrays.copyOfRange(bytes, offset, offset + length)));
    }
  }

  @Test
  void detectsRandomSeed() {
    assertDetectsViolation(
        HashFunctionContract::isDeterministic,
        "do not use a random seed",
        () ->
            new ValidHash() {
              final int seed = ThreadLocalRandom.current().nextInt(1 << 30);

              @Override
              public long hash(byte[] bytes, int offset, int length) {
                return super.hash(bytes, offset, length) ^ seed;
              }
            });
  }

  @Test
  void detectsIgnoredOffset() {
    assertDetectsViolation(
        HashFunctionContract::respectsOffsetAndLength,
        "offset + length",
        () ->
            new ValidHash() {
              @Override
              public long hash(byte[] bytes, int offset, int length) {
                return super.hash(bytes, 0, length);
              }
            });
  }

  @Test
  void detectsLatin1StringEncoding() {
    assertDetectsViolation(
        HashFunctionContract::hashesStringAsUtf8,
        "UTF-8",
        () ->
            new ValidHash() {
              @Override
              public long hash(String key) {
                return hash(key.getBytes(ISO_8859_1), 0, key.getBytes(ISO_8859_1).length);
              }
            });
  }

  @Test
  void detectsBigEndianLongEncoding() {
    assertDetectsViolation(
        HashFunctionContract::hashesLongAsLittleEndian,
        "little-endian",
        () ->
            new ValidHash() {
              @Override
              public long hash(long key) {
                return super.hash(Long.reverseBytes(key));
              }
            });
  }

  @Test
  void detectsSignExtension() {
    assertDetectsViolation(
        HashFunctionContract::matchesDeclaredBitWidth,
        "toUnsignedLong",
        () ->
            new ValidHash() {
              @Override
              public long hash(byte[] bytes, int offset, int length) {
                return (int) super.hash(bytes, offset, length);
              }
            });
  }

  @Test
  void detectsIncorrectIsWellMixed() {
    assertDetectsViolation(
        HashFunctionContract::isUniformIfWellMixed,
        "must return false",
        () ->
            new ValidHash() {
              @Override
              public boolean isWellMixed() {
                return true;
              }
            });
  }

  @Test
  void detectsSharedMutableState() {
    assertDetectsViolation(
        HashFunctionContract::isThreadSafe,
        "scratch state",
        () ->
            new ValidHash() {
              volatile long scratch;

              @Override
              public long hash(byte[] bytes, int offset, int length) {
                scratch = super.hash(bytes, offset, length);
                LockSupport.parkNanos(1);
                return scratch;
              }
            });
  }

  @Test
  void detectsMissingServiceFile() {
    assertFails(createContract(ValidHash::new)::isDiscoverable, "@AutoService");
  }

  enum OptionFault {
    NONE,
    OMITS_OPTION,
    IGNORES_OPTION,
    REPORTS_WRONG_VALUE,
    KEEPS_PREVIOUS_VALUE,
    NEVER_EQUAL,
    CHANGES_NAME,
    INCONSISTENT_LONG_HASH
  }

  /** A seeded hash with one injected fault. {@code nonce} affects only {@code equals}. */
  private record SeededHash(int seed, OptionFault fault, long nonce) implements HashFunction {
    @Override
    public String name() {
      return fault == OptionFault.CHANGES_NAME ? "seeded-" + seed : "seeded";
    }

    @Override
    public int bits() {
      return 32;
    }

    @Override
    public long hash(byte[] bytes, int offset, int length) {
      return new ValidHash().hash(bytes, offset, length)
          ^ (fault == OptionFault.IGNORES_OPTION ? 0 : seed);
    }

    @Override
    public long hash(long key) {
      return HashFunction.super.hash(key)
          ^ (fault == OptionFault.INCONSISTENT_LONG_HASH ? seed : 0);
    }

    @Override
    public Map<String, ?> options() {
      return fault == OptionFault.OMITS_OPTION
          ? Map.of()
          : Map.of("seed", fault == OptionFault.REPORTS_WRONG_VALUE ? 0 : seed);
    }

    @Override
    public HashFunction withOptions(Options options) {
      int newSeed =
          options.integer("seed", fault == OptionFault.KEEPS_PREVIOUS_VALUE ? seed : 0, 0, 99);
      return new SeededHash(
          newSeed, fault, fault == OptionFault.NEVER_EQUAL ? System.nanoTime() : 0);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "OMITS_OPTION, must name every option",
    "IGNORES_OPTION, uses the option seed",
    "REPORTS_WRONG_VALUE, values that the instance uses",
    "KEEPS_PREVIOUS_VALUE, use the default",
    "NEVER_EQUAL, equals()",
    "CHANGES_NAME, must not change name()",
    "INCONSISTENT_LONG_HASH, hash(long) must equal"
  })
  void detectsOptionFault(OptionFault fault, String expectedMessage) {
    runOptionTests(new SeededHash(0, OptionFault.NONE, 0));
    assertFails(() -> runOptionTests(new SeededHash(0, fault, 0)), expectedMessage);
  }

  private static void runOptionTests(HashFunction hash) {
    HashFunctionContract contract =
        new HashFunctionContract() {
          @Override
          protected HashFunction newHash() {
            return hash;
          }

          @Override
          protected Map<String, ?> otherOptions() {
            return Map.of("seed", 7);
          }
        };
    contract.optionsRoundTrip();
    contract.satisfiesContractWithOtherOptions();
  }

  @Test
  void detectsMissingProvidesClause(@TempDir Path directory) throws Exception {
    Path source =
        Files.writeString(
            directory.resolve("Plugin.java"),
            "package p; public class Plugin implements Runnable { public void run() {} }");
    Path module = Files.writeString(directory.resolve("module-info.java"), "module p {}");
    assertEquals(
        0,
        ToolProvider.getSystemJavaCompiler()
            .run(
                null,
                null,
                null,
                "-d",
                directory.toString(),
                source.toString(),
                module.toString()));
    Files.writeString(
        Files.createDirectories(directory.resolve("META-INF/services"))
            .resolve("java.lang.Runnable"),
        "p.Plugin");
    try (URLClassLoader loader = new URLClassLoader(new URL[] {directory.toUri().toURL()})) {
      Runnable plugin = ServiceLoader.load(Runnable.class, loader).findFirst().orElseThrow();
      assertFails(
          () -> ContractSupport.assertDiscoverable(Runnable.class, plugin),
          "provides java.lang.Runnable with p.Plugin");
    }
  }

  static void assertFails(Runnable contractTest, String expectedMessage) {
    String message = assertThrows(AssertionError.class, contractTest::run).getMessage();
    assertTrue(message.contains(expectedMessage), message);
  }

  private static void assertDetectsViolation(
      Consumer<HashFunctionContract> contractTest,
      String expectedMessage,
      Supplier<HashFunction> brokenHashFactory) {
    contractTest.accept(createContract(ValidHash::new));
    assertFails(() -> contractTest.accept(createContract(brokenHashFactory)), expectedMessage);
  }

  private static HashFunctionContract createContract(Supplier<HashFunction> hashFactory) {
    return new HashFunctionContract() {
      @Override
      protected HashFunction newHash() {
        return hashFactory.get();
      }
    };
  }
}
