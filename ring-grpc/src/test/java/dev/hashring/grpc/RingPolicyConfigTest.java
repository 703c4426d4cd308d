package dev.hashring.grpc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.Status;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class RingPolicyConfigTest {
  static Stream<Arguments> createInvalidFields() {
    return Stream.of(
        Arguments.of("heder", "x-key", "did you mean \"header\"?"),
        Arguments.of("header", "x key", "must be an ASCII header name"),
        Arguments.of("header", "x-key-BIN", "must be an ASCII header name"),
        Arguments.of("header", 1.0, "must be a string"),
        Arguments.of("loadFactor", 0.0, "at least 1"),
        Arguments.of("loadFactor", "2", "must be a number, not \"2\""),
        Arguments.of("loadFloor", 1.5, "must be an integer"),
        Arguments.of("loadFloor", -1.0, "negative"),
        Arguments.of("slowStartSeconds", -1.0, "between 0 and 1 day"),
        Arguments.of("slowStartSeconds", 1e300, "between 0 and 1 day"),
        Arguments.of("slowStartSeconds", Double.NaN, "a finite number"),
        Arguments.of("slowStartSeconds", "60s", "must be a number"),
        Arguments.of("localZone", "", "must not be empty"),
        Arguments.of("localZone", "east ", "whitespace"),
        Arguments.of("boundedLoad", "no", "true or false"),
        Arguments.of("hash", "none", "xxh3"),
        Arguments.of("circle", "square", "slots"),
        Arguments.of("circle", "jump", "cannot route around"),
        Arguments.of("circle", "jedis", "cannot route around"),
        Arguments.of("circle", "spymemcached", "cannot route around"),
        Arguments.of("options", Map.of("size", 1.0), "unknown option \"size\""),
        Arguments.of("hashOptions", Map.of("seed", 1e18), "in quotes"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"nginx", "twemproxy", "libmemcached"})
  void rejectsSlowStartOnCircleWithIntegerWeights(String circle) {
    Status error =
        new RingPolicy()
            .parseLoadBalancingPolicyConfig(Map.of("circle", circle, "slowStartSeconds", 60.0))
            .getError();
    assertTrue(error.getDescription().contains("needs fractional weights"), error.toString());
  }

  @Test
  void acceptsObjectOptionWithIntegers() {
    Map<String, ?> config =
        Map.of("circle", "haproxy", "options", Map.of("ids", Map.of("a:1", 7.0)));
    assertNull(new RingPolicy().parseLoadBalancingPolicyConfig(config).getError());
  }

  @ParameterizedTest
  @MethodSource("createInvalidFields")
  void rejectsInvalidFieldByName(String field, Object value, String expectedMessage) {
    Status error = new RingPolicy().parseLoadBalancingPolicyConfig(Map.of(field, value)).getError();
    assertEquals(Status.Code.UNAVAILABLE, error.getCode());
    assertTrue(error.getDescription().startsWith("invalid \"" + field), error.toString());
    assertTrue(error.getDescription().contains(expectedMessage), error.toString());
  }
}
