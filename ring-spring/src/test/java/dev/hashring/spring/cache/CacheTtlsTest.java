package dev.hashring.spring.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hashring.spring.RingPropertyException;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;

class CacheTtlsTest {
  @Test
  void variablesOverridePropertiesAndMatchNamesWithPunctuation() {
    CacheTtls ttls =
        parseTtls(
            Map.of("RING_CACHE_TTLS_AUTH_OTP", "1", "RING_CACHE_TTLS_USERPROFILES", "2"),
            Map.of(
                "ring.cache.ttls.auth:otp",
                "5",
                "ring.cache.ttls.a",
                "${ttl}",
                "ring.cache.ttls.A",
                4,
                "ttl",
                "3"));
    assertThat(
            Stream.of("auth:otp", "user-profiles", "a", "A")
                .map(ttls::findTtl)
                .map(Duration::toSeconds))
        .containsExactly(1L, 2L, 3L, 4L);
    assertThat(ttls.findTtl("other")).isNull();
  }

  @Test
  void unescapedColonInPropertiesFileIsRejectedWithWorkingSyntax() throws IOException {
    assertThatThrownBy(() -> parseTtls(Map.of(), parseProperties("ring.cache.ttls.auth:otp=5m")))
        .isInstanceOf(RingPropertyException.class)
        .hasMessageContaining("ring.cache.ttls[auth\\:otp]=5m");
    assertThat(
            parseTtls(Map.of(), parseProperties("ring.cache.ttls[auth\\:otp]=5m"))
                .findTtl("auth:otp"))
        .hasMinutes(5);
  }

  private static Map<String, Object> parseProperties(String content) throws IOException {
    var loader = new PropertiesPropertySourceLoader();
    var resource = new ByteArrayResource(content.getBytes(UTF_8));
    return ((MapPropertySource) loader.load("file", resource).get(0)).getSource();
  }

  private static CacheTtls parseTtls(
      Map<String, Object> variables, Map<String, Object> properties) {
    StandardEnvironment environment = new StandardEnvironment();
    environment
        .getPropertySources()
        .addLast(new SystemEnvironmentPropertySource("variables", variables));
    environment.getPropertySources().addLast(new MapPropertySource("properties", properties));
    return new CacheTtls(environment);
  }
}
