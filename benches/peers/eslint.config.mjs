import js from '@eslint/js';

const globals = { Buffer: 'readonly', URL: 'readonly', console: 'readonly', performance: 'readonly' };

export default [js.configs.recommended, { languageOptions: { globals } }];
