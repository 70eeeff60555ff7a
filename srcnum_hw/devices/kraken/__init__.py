"""The KrakenSDR and KerberosSDR: through either of the vendor's servers, or directly on USB."""
