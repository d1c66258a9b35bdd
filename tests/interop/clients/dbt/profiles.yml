shop:
  target: test
  outputs:
    test:
      type: doris
      host: "{{ env_var('DORY_HOST') }}"
      port: "{{ env_var('DORY_PORT') | as_number }}"
      username: "{{ env_var('DORY_USER') }}"
      password: "{{ env_var('DORY_PASSWORD') }}"
      schema: "{{ env_var('DORY_DATABASE') }}"
