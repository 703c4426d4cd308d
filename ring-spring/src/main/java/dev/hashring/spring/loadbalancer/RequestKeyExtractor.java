package dev.hashring.spring.loadbalancer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.springframework.util.StringUtils.hasLength;

import java.net.URLDecoder;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.loadbalancer.RequestData;
import org.springframework.http.HttpHeaders;
import org.springframework.util.MultiValueMap;

/** Extracts a request's routing key from a header, cookie or query parameter. */
record RequestKeyExtractor(
    @Nullable String header, @Nullable String cookie, @Nullable String queryParameter) {
  /** Returns the first of the header, cookie and query parameter that is not empty, or null. */
  @Nullable String extractKey(RequestData request) {
    HttpHeaders headers = requireNonNullElse(request.getHeaders(), HttpHeaders.EMPTY);
    String key = header == null ? null : headers.getFirst(header);
    if (!hasLength(key) && cookie != null) {
      key = findCookie(cookie, headers, request.getCookies());
    }
    if (!hasLength(key) && queryParameter != null) {
      key = findQueryParameter(queryParameter, request.getUrl().getRawQuery());
    }
    return hasLength(key) ? key : null;
  }

  /** Prefers the raw header, which Spring misparses if it has several cookies or "=" in a value. */
  private static @Nullable String findCookie(
      String name, HttpHeaders headers, @Nullable MultiValueMap<String, String> parsedCookies) {
    String cookies = String.join(";", headers.getOrEmpty(HttpHeaders.COOKIE));
    String value = findValue(name, cookies, ";", String::strip);
    if (value == null && parsedCookies != null) {
      value = parsedCookies.getFirst(name);
    }
    boolean quoted =
        value != null && value.length() > 1 && value.startsWith("\"") && value.endsWith("\"");
    return value != null && quoted ? value.substring(1, value.length() - 1) : value;
  }

  private static @Nullable String findQueryParameter(String name, @Nullable String query) {
    return query == null
        ? null
        : findValue(name, query, "&", encoded -> URLDecoder.decode(encoded, UTF_8));
  }

  private static @Nullable String findValue(
      String name, String pairs, String separator, UnaryOperator<String> decoder) {
    for (String pair : pairs.split(separator, -1)) {
      int equalsIndex = pair.indexOf('=');
      if (equalsIndex > 0 && decoder.apply(pair.substring(0, equalsIndex)).equals(name)) {
        return decoder.apply(pair.substring(equalsIndex + 1));
      }
    }
    return null;
  }
}
