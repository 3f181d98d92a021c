#include "server/certificate.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <memory>
#include <set>

#include "base/files.h"
#include "base/pattern.h"

namespace tunectl::server {
namespace {

constexpr long kDaySeconds = 24L * 3600;
constexpr long kValidDays = 3650;

template <typename Object>
using Owned = std::unique_ptr<Object, std::function<void(Object*)>>;

std::string lastError() {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  return reason == nullptr ? "it is not PEM" : reason;
}

void check(bool succeeded) {
  if (!succeeded) throw SystemError("cannot make a certificate: " + lastError());
}

std::string alternativeNames(const std::vector<std::string>& hosts) {
  static const Pattern hostName("[A-Za-z0-9_.-]{1,253}");
  std::set<std::string> names;
  for (const std::string& host : hosts) {
    in6_addr parsed{};
    const bool isAddress = inet_pton(AF_INET, host.c_str(), &parsed) == 1 ||
                           inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
    if (!isAddress && !hostName.matches(host)) {
      throw InputError(fmt::format("'{}' is neither a host name nor an IP address", host));
    }
    names.insert((isAddress ? "IP:" : "DNS:") + host);
  }
  return fmt::to_string(fmt::join(names, ","));
}

void addExtension(X509* certificate, int id, const std::string& value) {
  const Owned<X509_EXTENSION> extension(X509V3_EXT_conf_nid(nullptr, nullptr, id, value.c_str()),
                                        X509_EXTENSION_free);
  check(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
}

std::string pemOf(const std::function<int(BIO*)>& write) {
  const Owned<BIO> memory(BIO_new(BIO_s_mem()), BIO_free);
  check(write(memory.get()) == 1);
  char* data = nullptr;
  const long size = BIO_get_mem_data(memory.get(), &data);
  return {data, static_cast<size_t>(size)};
}

}  // namespace

void makeIdentity(const Identity& files, const std::vector<std::string>& hosts) {
  const std::string names = alternativeNames(hosts);
  const Owned<EVP_PKEY> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const Owned<X509> owned(X509_new(), X509_free);
  const Owned<BIGNUM> serial(BN_new(), BN_free);
  check(key && owned && serial &&
        BN_rand(serial.get(), 127, BN_RAND_TOP_ANY, BN_RAND_BOTTOM_ANY) == 1);
  X509* certificate = owned.get();
  X509_set_version(certificate, X509_VERSION_3);
  BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate));
  X509_gmtime_adj(X509_getm_notBefore(certificate), -kDaySeconds);  // For clocks that are behind.
  X509_gmtime_adj(X509_getm_notAfter(certificate), kValidDays * kDaySeconds);
  X509_NAME* subject = X509_get_subject_name(certificate);
  X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>("tune-server"), -1, -1, 0);
  X509_set_issuer_name(certificate, subject);
  X509_set_pubkey(certificate, key.get());
  // Whoever trusts it must not thereby trust it to vouch for other hosts.
  addExtension(certificate, NID_basic_constraints, "critical,CA:FALSE");
  addExtension(certificate, NID_ext_key_usage, "serverAuth");
  addExtension(certificate, NID_subject_alt_name, names);
  check(X509_sign(certificate, key.get(), EVP_sha256()) > 0);
  writeFileAtomically(files.key, pemOf([&](BIO* out) {
                        return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0,
                                                        nullptr, nullptr);
                      }));
  writeFileAtomically(files.certificate,
                      pemOf([&](BIO* out) { return PEM_write_bio_X509(out, certificate); }));
}

void checkIdentity(const Identity& files) {
  if (!std::filesystem::exists(files.certificate) || !std::filesystem::exists(files.key)) {
    throw InputError(
        fmt::format("TCP needs TLS, and {} or {} is missing", files.certificate, files.key),
        "run the same command once with --setup, or give --tls-cert and --tls-key");
  }
  const Owned<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (SSL_CTX_use_certificate_chain_file(context.get(), files.certificate.c_str()) != 1 ||
      SSL_CTX_use_PrivateKey_file(context.get(), files.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    throw InputError(
        fmt::format("cannot use {} with {}: {}", files.certificate, files.key, lastError()));
  }
}

bool namesHost(const Identity& files, const std::string& host) {
  const Owned<BIO> file(BIO_new_file(files.certificate.c_str(), "r"), BIO_free);
  const Owned<X509> certificate(PEM_read_bio_X509(file.get(), nullptr, nullptr, nullptr),
                                X509_free);
  return certificate && (X509_check_ip_asc(certificate.get(), host.c_str(), 0) == 1 ||
                         X509_check_host(certificate.get(), host.c_str(), 0, 0, nullptr) == 1);
}

}  // namespace tunectl::server
