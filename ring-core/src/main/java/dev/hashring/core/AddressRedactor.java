package dev.hashring.core;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Redacts addresses, which are arbitrary strings and can embed a password in many formats. */
final class AddressRedactor {
  private static final String MASK = "***";

  private static final Pattern ADDRESS =
      Pattern.compile(
          "(?<scheme>[a-zA-Z][a-zA-Z0-9+.-]*+://|)"
              + "(?<userInfo>[^?;,=\\s]*@)?"
              + "(?<hostAndPath>[\\p{L}\\p{N}_.:/%\\[\\]-]*+)"
              + "(?<suffix>.*+)",
          Pattern.DOTALL);

  /** Lists hosts and ends with the primary's name, neither of which is secret. */
  private static final Pattern SENTINEL_ADDRESS =
      Pattern.compile(
          "(?i)rediss?-sentinel://(?:[\\w.%+-]++@)?(?:(?:[\\w.-]++|\\[[0-9a-f:.]++])(?::\\d{1,5})?,?)++(?:/\\d*)?#[\\w.-]+");

  private AddressRedactor() {}

  /** Keeps the scheme, host, port and path, and masks the user info and anything after the path. */
  static String redactAddress(String address) {
    if (SENTINEL_ADDRESS.matcher(address.strip()).matches()) {
      return address.strip().replaceFirst("//.*@", "//" + MASK + "@");
    }
    Matcher matcher = ADDRESS.matcher(address.strip());
    // An @ in the suffix may end the user info, which would make hostAndPath part of the password.
    if (!matcher.matches() || matcher.group("suffix").contains("@")) {
      return MASK;
    }
    return matcher.group("scheme")
        + (matcher.group("userInfo") == null ? "" : MASK + "@")
        + matcher.group("hostAndPath")
        + (matcher.group("suffix").isEmpty() ? "" : "?" + MASK);
  }
}
